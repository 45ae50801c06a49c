name: policies
on: pull_request
permissions:
  contents: read
jobs:
  check:
    # A runner that has podtailor on its PATH. It needs no credentials for a cluster.
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with: {path: edit}
      - uses: actions/checkout@v4
        with: {path: main, ref: "${{ github.base_ref }}"}
      - run: podtailor lint -R -f edit/policies
      - run: podtailor test edit
      - run: |
          podtailor diff --prune -R -f edit/policies --against main/policies --against edit/apps -o markdown \
            >> "$GITHUB_STEP_SUMMARY"
