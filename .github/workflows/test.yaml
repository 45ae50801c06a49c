name: test
on:
  pull_request:
  push:
    branches: [main]
  workflow_call:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      # The runner has rustup, and conda for the cluster's tools.
      - run: rustup default 1.95.0 && rustup component add clippy rustfmt
      - run: .ci/run
