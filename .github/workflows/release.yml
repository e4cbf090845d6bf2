name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal --no-self-update && rustup default 1.95
      - run: cargo install --locked --path . --root dist
      - name: Have the binary verify the compiler that is built into it
        run: dist/bin/fixpoint verify --builtin --locked --no-cache
      - name: Pack it
        run: |
          cp LICENSE README.md dist/bin
          tar -czf "fixpoint-$GITHUB_REF_NAME-$(rustc --print host-tuple).tar.gz" -C dist/bin .
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: fixpoint-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      actions: read # to download this run's archives
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - run: gh run download "$GITHUB_RUN_ID" --dir downloads
      - run: |
          mv downloads/*/*.tar.gz .
          sha256sum ./*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tar.gz SHA256SUMS
