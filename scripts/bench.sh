# shellcheck shell=bash
# Part of ./dev: measures speed and memory. Each round takes every measure once, so that they share the host's moods.

BENCH_PARTS=(judge start scenario demo)

# bench [--rounds N] [--baseline COMMAND] [PART…]
bench() {
  local rounds=3 baseline='' parts=() part
  while [ $# -gt 0 ]; do
    case $1 in
      --rounds) [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || misuse "--rounds takes a number from 1"; rounds=$2 && shift ;;
      --baseline) [ -n "${2:-}" ] || misuse "--baseline takes a command"; baseline=$2 && shift ;;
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
  for ROUND in $(seq "$rounds"); do
    for part in "${parts[@]}"; do
      say "Round $ROUND of $rounds: $part"
      "bench_$part"
    done
    if [ -n "$baseline" ]; then
      timed sh -c "$baseline" >"$BENCH/baseline-$ROUND.log"
      figure "the baseline command, s" "$WALL"
    fi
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

# time_start NAME ARGS…: sets WALL to the time that it takes to make the cluster.
time_start() {
  start_cluster "$BENCH/$1" "${@:2}"
  WALL=$(jq --slurp 'map(select(.fact.stage | IN("cluster", "health-check")).at) | (.[1] - .[0]) / 1000' \
    "$BENCH/$1/demo/history.jsonl")
}

bench_start() {
  time_start "kind-$ROUND" --set cluster.provider=kind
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
  figure "a whole scenario with no faults, s" "$WALL"
}

bench_demo() {
  run_timed "demo-$ROUND" demo
  figure "the demo, s" "$WALL"
}
