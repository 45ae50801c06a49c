name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  test:
    uses: ./.github/workflows/test.yaml

  command-line:
    strategy:
      matrix:
        include:
          - {runner: macos-15, platform: darwin-arm64, binary: podtailor}
          - {runner: macos-15-intel, platform: darwin-amd64, binary: podtailor}
          - {runner: windows-2025, platform: windows-amd64, binary: podtailor.exe}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup default 1.95.0
      - run: cargo build --locked --release --bin podtailor
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/release/${{ matrix.binary }}

  publish:
    needs: [test, command-line]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: other-binaries
      - run: rustup default 1.95.0
      - name: Check that the tag is the version
        run: grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - run: make dist-check
      - run: make dist OTHER_BINARIES=other-binaries
      - run: echo "$GH_TOKEN" | docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin
      - run: make publish
      - run: gh release create "$GITHUB_REF_NAME" target/dist/* --notes "See $REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md"
