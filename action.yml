name: Rollcage
description: Crash-tests Kubernetes control-plane rollouts on real clusters in containers.
inputs:
  scenarios:
    description: Files, folders, or built-in scenarios and suites, one on each line. Required, unless install-only is true
    default: ""
  shard:
    description: The part to run, as in 2/4
    default: 1/1
  out:
    description: The output folder
    default: rollcage-out
  install-only:
    description: Put `rollcage` on the path and run nothing, as for a job that merges reports
    default: "false"
runs:
  using: composite
  steps:
    # A composite action sees its own repository and ref only through `env`.
    - name: Download the released binary
      id: download
      shell: bash
      env:
        RELEASES: ${{ github.action_repository && format('{0}/{1}/releases/download', github.server_url, github.action_repository) || '' }}
        REF: ${{ github.action_ref }}
        SCENARIOS: ${{ inputs.scenarios }}
        INSTALL_ONLY: ${{ inputs.install-only }}
      run: |
        if [ "$INSTALL_ONLY" != true ] && ! grep -q '[^[:space:]]' <<<"$SCENARIOS"; then
          echo "::error::Give the action some scenarios, or set install-only to true"
          exit 2
        fi
        echo "$RUNNER_TEMP/rollcage/bin" >>"$GITHUB_PATH"
        code=0
        "$GITHUB_ACTION_PATH/ci/setup/download.sh" "$RUNNER_TEMP/rollcage/bin" "$RELEASES" "$REF" || code=$?
        [ $code = 1 ] || exit $code
        key=$("$GITHUB_ACTION_PATH/ci/setup/cache-key.sh" binary)
        echo "compile=$key" >>"$GITHUB_OUTPUT"

    - if: steps.download.outputs.compile
      id: binary
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/rollcage/bin/rollcage
        key: ${{ steps.download.outputs.compile }}
    - name: Compile the binary
      if: steps.download.outputs.compile && steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: CARGO_TARGET_DIR=$RUNNER_TEMP/rollcage/target "$GITHUB_ACTION_PATH/ci/setup/compile.sh" "$RUNNER_TEMP/rollcage/bin"
    - if: steps.download.outputs.compile && steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/rollcage/bin/rollcage
        key: ${{ steps.download.outputs.compile }}

    - name: Prepare the runner
      if: inputs.install-only != 'true'
      id: prepare
      shell: bash
      env:
        SCENARIOS: ${{ inputs.scenarios }}
        SHARD: ${{ inputs.shard }}
      run: |
        mapfile -t scenarios < <(grep '[^[:space:]]' <<<"$SCENARIOS")
        rollcage validate "${scenarios[@]}"
        "$GITHUB_ACTION_PATH/ci/setup/tools.sh" "$RUNNER_TEMP/rollcage/bin"
        # A runner that outlives the job keeps its owner's settings.
        if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ]; then
          for limit in max_user_instances=512 max_user_watches=524288; do
            [ "$(sysctl --values "fs.inotify.${limit%=*}")" -ge "${limit#*=}" ] || sudo sysctl "fs.inotify.$limit"
          done
        fi
        key=$("$GITHUB_ACTION_PATH/ci/setup/cache-key.sh" images "${scenarios[@]}")
        recipes=$("$GITHUB_ACTION_PATH/ci/setup/cache-key.sh" images)
        {
          echo "path=${ROLLCAGE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rollcage}/images"
          echo "key=$key-${SHARD/\//-of-}"
          echo "recipes=$recipes"
        } >>"$GITHUB_OUTPUT"

    # The images are saved before the run, so that a rollout that fails does not cost them.
    - if: inputs.install-only != 'true'
      id: images
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.path }}
        key: ${{ steps.prepare.outputs.key }}
        restore-keys: ${{ steps.prepare.outputs.recipes }}
    - name: Build the images
      if: inputs.install-only != 'true'
      shell: bash
      env:
        SCENARIOS: ${{ inputs.scenarios }}
        SHARD: ${{ inputs.shard }}
      run: |
        mapfile -t scenarios < <(grep '[^[:space:]]' <<<"$SCENARIOS")
        rollcage run "${scenarios[@]}" --shard "$SHARD" --images-only
    - if: inputs.install-only != 'true' && steps.images.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.path }}
        key: ${{ steps.prepare.outputs.key }}

    - name: Run the scenarios
      if: inputs.install-only != 'true'
      shell: bash
      env:
        SCENARIOS: ${{ inputs.scenarios }}
        SHARD: ${{ inputs.shard }}
        OUT: ${{ inputs.out }}
      run: |
        mapfile -t scenarios < <(grep '[^[:space:]]' <<<"$SCENARIOS")
        exec rollcage run "${scenarios[@]}" --shard "$SHARD" --out "$OUT"
    - name: Write the job's summary
      if: always() && inputs.install-only != 'true'
      shell: bash
      env:
        OUT: ${{ inputs.out }}
      run: '[ ! -e "$OUT/summary.md" ] || cat "$OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"'
