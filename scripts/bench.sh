# shellcheck shell=bash
# Part of ./dev: measures speed and memory. Each round takes every measure once, so that they share the host's moods.

BENCH_PARTS=(judge start scenario cluster-api demo sweep)
BY_CLUSTER_API=(--set rollout.driver=cluster-api)

# bench [--rounds N] [--baseline COMMAND]… [PART…]
bench() {
  local rounds=3 baselines=() baseline parts=() part
  while [ $# -gt 0 ]; do
    case $1 in
      --rounds) [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || misuse "--rounds takes a number from 1"; rounds=$2 && shift ;;
      --baseline) [ -n "${2:-}" ] || misuse "--baseline takes a command"; baselines+=("$2") && shift ;;
      *) [[ " ${BENCH_PARTS[*]} " == *" $1 "* ]] || misuse "$1 is not one of ${BENCH_PARTS[*]}"; parts+=("$1") ;;
    esac
    shift
  done
  [ ${#parts[@]} -gt 0 ] || parts=("${BENCH_PARTS[@]}")
  install_packages "to measure" datamash jq time
  BENCH=$ROOT/reports/bench-$(date -u +%Y%m%d-%H%M%S)
  mkdir -p "$BENCH"

  [[ " ${parts[*]} " != *" judge "* ]] || prepare_judge
  [ "${parts[*]}" = judge ] || prepare_clusters
  [[ " ${parts[*]} " != *" cluster-api "* ]] || prepare_cluster_api
  for ROUND in $(seq "$rounds"); do
    for part in "${parts[@]}"; do
      say "Round $ROUND of $rounds: $part"
      "bench_${part//-/_}"
    done
    for baseline in "${baselines[@]}"; do
      timed sh -c "$baseline" >>"$BENCH/baseline-$ROUND.log"
      figure "$baseline, s" "$WALL"
    done
  done
  rm -f "$BENCH"/*.jsonl
  printf '%-56s %8s %8s %8s %5s\n' measure median least most runs
  datamash --sort --group 1 median 2 min 2 max 2 count 2 <"$BENCH/figures.tsv" |
    awk -F '\t' '{ printf "%-56s %8.2f %8.2f %8.2f %5d\n", $1, $2, $3, $4, $5 }'
  say "Each figure and run is in $BENCH."
}

figure() { printf '%s\t%s\n' "$1" "$2" >>"$BENCH/figures.tsv"; }

# Sets WALL in seconds, LOAD in percent of a core, and PEAK in MB.
timed() {
  command time --output "$BENCH/time" --format '%e %U %S %M' "$@"
  read_time
}

read_time() {
  read -r WALL LOAD PEAK < <(awk '{ print $1, 100 * ($2 + $3) / ($1 + 0.001), $4 * 1024 / 1e6 }' "$BENCH/time")
}

prepare_judge() {
  LONG_HISTORY=$(cd "$ROOT" && cargo bench --locked --package rollcage-judge --bench long_history --no-run \
    --message-format json | jq --raw-output '.executable // empty')
  for millions in 1 10; do "$LONG_HISTORY" write "${millions}000000" "$BENCH/$millions.jsonl"; done
}

bench_judge() {
  for millions in 1 10; do
    timed "$LONG_HISTORY" judge "$BENCH/$millions.jsonl"
    figure "judging $millions million records, s" "$WALL"
    figure "judging $millions million records, MB" "$PEAK"
  done
}

prepare_clusters() {
  setup_compiler
  (cd "$ROOT" && cargo build --locked --release --bin rollcage)
  BINARY=${BINARY%/debug/*}/release/rollcage
  (rollcage "$BINARY" run --images-only demo kind-short)
  say "Making sure that there is a snapshot"
  time_start first
}

prepare_cluster_api() {
  (rollcage "$BINARY" run --images-only "${PLAIN_UPGRADE[@]}" "${BY_CLUSTER_API[@]}")
  time_start first-managed "${BY_CLUSTER_API[@]}"
}

# time_start NAME ARGS…: sets WALL to the time that it takes to make the cluster.
time_start() {
  start_cluster "$BENCH/$1" "${@:2}"
  WALL=$(stages "$1" | awk '$1 == "cluster" { print $2 }')
}

# stages NAME: prints each stage of that run that has ended, and its seconds.
stages() {
  jq --slurp --raw-output 'map(select(.fact.stage?)) | range(1; length) as $next |
    "\(.[$next - 1].fact.stage) \((.[$next].at - .[$next - 1].at) / 1000)"' "$BENCH/$1/demo/history.jsonl"
}

# figure_stages NAME MEASURE
figure_stages() {
  figure "$2, s" "$WALL"
  stages "$1" | while read -r stage seconds; do figure "$2: $stage, s" "$seconds"; done
}

bench_start() {
  time_start "kind-$ROUND" --set cluster.provider=kind --fresh
  figure "three control planes by kind, s" "$WALL"
  time_start "restored-$ROUND"
  figure "three control planes from a snapshot, s" "$WALL"
}

# run_timed NAME ARGS…
run_timed() {
  (at_engine /usr/bin/time --output "$BENCH/time" --format '%e %U %S %M' "$BINARY" run "${@:2}" --out "$BENCH/$1") \
    >"$BENCH/$1.log" 2>&1 || die "the run did not pass; see $BENCH/$1.log"
  read_time
  figure "Rollcage's own load, % of a core" "$LOAD"
  figure "Rollcage's own memory, MB" "$PEAK"
}

bench_scenario() {
  run_timed "scenario-$ROUND" "${PLAIN_UPGRADE[@]}"
  figure_stages "scenario-$ROUND" "a scenario with no faults"
}

bench_cluster_api() {
  run_timed "managed-$ROUND" "${PLAIN_UPGRADE[@]}" "${BY_CLUSTER_API[@]}"
  figure_stages "managed-$ROUND" "the same under Cluster API"
}

bench_demo() {
  run_timed "demo-$ROUND" demo
  figure "the demo, s" "$WALL"
}

# The run with no fault counts for the time, and not as a trial.
bench_sweep() {
  local out=$BENCH/sweep-$ROUND began=$SECONDS trials
  (at_engine "$BINARY" sweep demo --budget 30m --seed "$ROUND" --out "$out") >"$out.log" 2>&1 ||
    die "the sweep did not pass; see $out.log"
  trials=$(($(grep --only-matching '<testcase ' "$out/junit.xml" | wc -l) - 1))
  figure "trials in an hour of sweep" "$((3600 * trials / (SECONDS - began)))"
}
