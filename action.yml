name: Rollcage
description: Crash-tests Kubernetes control-plane rollouts on real clusters in containers.
inputs:
  scenarios:
    description: Files, folders, or built-in scenarios and suites, one on each line
    required: true
  shard:
    description: The part to run, as in 2/4
    default: 1/1
  out:
    description: The output folder
    default: rollcage-out
runs:
  using: composite
  steps:
    - uses: actions/cache@v4
      with:
        path: ~/.cache/rollcage/images
        key: rollcage-${{ runner.arch }}-${{ github.run_id }}-${{ inputs.shard }}
        restore-keys: rollcage-${{ runner.arch }}-
    - shell: bash
      env:
        SCENARIOS: ${{ inputs.scenarios }}
        SHARD: ${{ inputs.shard }}
        OUT: ${{ inputs.out }}
      run: |
        mapfile -t scenarios < <(grep . <<<"$SCENARIOS")
        "$GITHUB_ACTION_PATH/dev" rollcage run "${scenarios[@]}" --shard "$SHARD" --out "$OUT"
    - if: always()
      shell: bash
      env:
        OUT: ${{ inputs.out }}
      run: '[ ! -e "$OUT/summary.md" ] || cat "$OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"'
