# A GitHub Actions workflow for your own compiler: copy it to .github/workflows/.
# Set the repository variable FIXPOINT_GIT to the URL that fixpoint is installed from.
name: Bootstrap

on: [push, pull_request]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1/2, 2/2]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/bin/fixpoint
            ~/.cargo/.crates*
            ~/.cache/fixpoint
          key: fixpoint-${{ runner.os }}-${{ strategy.job-index }}-${{ github.sha }}
          restore-keys: fixpoint-${{ runner.os }}-${{ strategy.job-index }}-
      - run: cargo install --locked --git "$FIXPOINT_GIT" fixpoint
        env:
          FIXPOINT_GIT: ${{ vars.FIXPOINT_GIT }}
      # Failures appear as annotations, and the verdict on the run's summary page.
      - run: fixpoint verify --locked --shard ${{ matrix.shard }} --json reports/fixpoint.json --junit reports/junit.xml
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: reports-${{ strategy.job-index }}
          path: reports

  compare:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/bin/fixpoint
            ~/.cargo/.crates*
            ~/.cache/fixpoint
          key: fixpoint-${{ runner.os }}-compare-${{ github.sha }}
          restore-keys: fixpoint-${{ runner.os }}-compare-
      - run: cargo install --locked --git "$FIXPOINT_GIT" fixpoint
        env:
          FIXPOINT_GIT: ${{ vars.FIXPOINT_GIT }}
      # A pull request is checked out merged into its base. What it changes appears on the summary page.
      - run: fixpoint compare HEAD~1
