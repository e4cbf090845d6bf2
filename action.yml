name: fixpoint
description: Bootstrap a self-hosting compiler, run every check, and show what a pull request changes

inputs:
  working-directory:
    description: A folder at or below the one that holds fixpoint.toml
    default: .
  verify-args:
    description: The arguments of `fixpoint verify`, split at white space
    default: --locked
  compare:
    description: >-
      On a pull request, `enforce` fails if behaviour changed or a budget is passed,
      `report` only shows the comparison, and `none` leaves it out
    default: enforce

outputs:
  reports:
    description: The folder with verify.json and junit.xml, and on a pull request compare.json and compare.html
    value: ${{ steps.places.outputs.reports }}

runs:
  using: composite
  steps:
    - id: places
      name: Identify this version of fixpoint
      shell: bash
      env:
        COMPARE: ${{ inputs.compare }}
      run: |
        case "$COMPARE" in
          enforce | report | none) ;;
          *) echo "::error::the input 'compare' is enforce, report or none"; exit 2 ;;
        esac
        cd "$GITHUB_ACTION_PATH"
        files=$(find Cargo.toml Cargo.lock build.rs fixpoint.toml harness stage0 stage1 stage2 corpus -type f | LC_ALL=C sort)
        # A binary that was built on one image may need a newer C library than another has.
        version=$({ echo "${ImageOS:-} $files"; tr '\n' '\0' <<<"$files" | xargs -0 cat; } | git hash-object --stdin)
        echo "version=$version" >>"$GITHUB_OUTPUT"
        echo "reports=$(mktemp -d "$RUNNER_TEMP/fixpoint-reports.XXXXXX")" >>"$GITHUB_OUTPUT"

    - id: restore
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/fixpoint-command
        key: fixpoint-${{ runner.os }}-${{ runner.arch }}-${{ steps.places.outputs.version }}

    - if: steps.restore.outputs.cache-hit != 'true'
      name: Build fixpoint
      shell: bash
      run: |
        rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        rustup toolchain install "$rust" --profile minimal --no-self-update
        cargo "+$rust" install --locked --path "$GITHUB_ACTION_PATH" \
          --root "$RUNNER_TEMP/fixpoint-command" --target-dir "$RUNNER_TEMP/fixpoint-target"

    # Saved now, so that a gate that fails does not cost the next run another build.
    - if: steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/fixpoint-command
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - id: ready
      name: Put fixpoint on the path
      shell: bash
      run: echo "$RUNNER_TEMP/fixpoint-command/bin" >>"$GITHUB_PATH"

    - name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.verify-args }}
        REPORTS: ${{ steps.places.outputs.reports }}
      run: |
        set -o noglob
        # shellcheck disable=SC2086 # The input is a list of words.
        fixpoint verify $ARGUMENTS --json "$REPORTS/verify.json" --junit "$REPORTS/junit.xml"

    # Also after a failed gate: a change that is not yet blessed needs its comparison most.
    - if: >-
        !cancelled() && steps.ready.outcome == 'success'
        && github.event.pull_request.base.sha && inputs.compare != 'none'
      name: Compare with the base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
        COMPARE: ${{ inputs.compare }}
        REPORTS: ${{ steps.places.outputs.reports }}
      run: |
        git cat-file -e "$BASE^{commit}" 2>/dev/null || git fetch --no-tags --depth=1 origin "$BASE"
        status=0
        fixpoint compare "$BASE" --json "$REPORTS/compare.json" --html "$REPORTS/compare.html" || status=$?
        # Status 1 is a finding. Any other is a comparison that could not be made.
        if [ "$COMPARE" = report ] && [ "$status" = 1 ]; then status=0; fi
        exit "$status"
