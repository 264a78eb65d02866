name: Qualify a release
on:
  workflow_dispatch:
    inputs:
      scenarios:
        description: A file, a folder or a built-in suite
        default: release
permissions:
  contents: read
jobs:
  # Compiles once, and leaves the binary in the cache for the other jobs.
  binary:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          install-only: true
  shard:
    needs: binary
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          scenarios: ${{ inputs.scenarios }}
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          out: out
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: out
  report:
    if: always()
    needs: shard
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          install-only: true
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: qualification
      - name: Merge the shards, and fail if one is missing
        run: rollcage report qualification/shard-* --out qualification
      - if: always()
        run: cat qualification/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: qualification
