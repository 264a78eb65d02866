name: Release
on:
  push:
    tags: ["v*"]
  # Started by hand, it builds the binaries and publishes nothing.
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A binary that is linked on Debian 12 also starts on systems older than the runner's.
        include:
          - {runner: ubuntu-24.04, container: "rust:bookworm"}
          - {runner: ubuntu-24.04-arm, container: "rust:bookworm"}
          - {runner: macos-15-intel, container: ""}
          - {runner: macos-15, container: ""}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: ci/setup/compile.sh bin
        env:
          CARGO_PROFILE_RELEASE_STRIP: symbols
      - name: Check that the tag names this version
        if: github.event_name == 'push'
        run: diff <(echo "rollcage ${GITHUB_REF_NAME#v}") <(bin/rollcage --version)
      - name: Check that the binary carries its scenarios
        run: cd bin && ./rollcage validate demo smoke
      - run: mkdir dist && ci/setup/package.sh bin/rollcage dist >"dist/$RUNNER_OS-$RUNNER_ARCH.sum"
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.runner }}
          path: dist
          if-no-files-found: error
  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: binary-*
          merge-multiple: true
      - name: Publish the binaries, their checksums and their commit
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          cat ./*.sum >SHA256SUMS
          sha256sum --check --strict SHA256SUMS
          echo "$GITHUB_SHA" >COMMIT
          flags=()
          [[ $GITHUB_REF_NAME != *-* ]] || flags+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" rollcage-*.tar.gz SHA256SUMS COMMIT --verify-tag "${flags[@]}" \
            --notes "See [the changelog]($GITHUB_SERVER_URL/$GH_REPO/blob/$GITHUB_REF_NAME/CHANGELOG.md) before you upgrade."
