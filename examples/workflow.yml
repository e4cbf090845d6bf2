# A GitHub Actions workflow for your own compiler: copy it to .github/workflows/, and put
# fixpoint's repository and a commit of it in place of OWNER/fixpoint@COMMIT.
# It needs no variable or secret, so it also runs on pull requests from forks.
name: Bootstrap

on: [push, pull_request]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      # Failures appear as annotations; the verdict and the comparison are on the run's summary page.
      - id: fixpoint
        uses: OWNER/fixpoint@COMMIT
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: fixpoint-reports
          path: ${{ steps.fixpoint.outputs.reports }}
