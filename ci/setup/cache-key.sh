#!/usr/bin/env bash
# Prints a cache key that changes when its inputs do, wherever the source is checked out.
#
#   binary               for the compiled binary
#   images               for the recipes of images: the start of the next key, to fall back on
#   images SCENARIO…     for the images of these files, folders, or built-in scenarios and suites
set -euo pipefail
# shellcheck source=ci/setup/common.sh
. "$(dirname "$0")/common.sh"

digest() { "${SHA256[@]}" | cut -c -16; }

# sums FIND-ARGUMENT…: the name and checksum of each file that is found.
sums() {
  find -H "$@" -type f -print0 | LC_ALL=C sort -z | xargs -0 "${SHA256[@]}" /dev/null
}

# A folder is searched as `rollcage run` does it, so that `.` does not take in .git or an earlier run's output.
scenario_sums() {
  echo "$1"
  if [ -d "$1" ]; then
    (cd "$1" && sums . -type d ! -name . \( -name '.*' -o -name files -o -exec test -e '{}/campaign.json' \; \) -prune -o \
      \( -name '*.yaml' -o -name '*.yml' -o -name '*.json' \) ! -name '.*')
  elif [ -e "$1" ]; then
    "${SHA256[@]}" <"$1"
  else
    echo "$built_in"
  fi
}

host=$(target)
case ${1:-} in
  binary)
    source=$(cd "$ROOT" && sums Cargo.toml Cargo.lock framework fixtures suites kind-configs | digest)
    # The binary is linked against this system's C library.
    system=$({ cat /etc/os-release 2>/dev/null || uname -r; } | digest)
    echo "rollcage-binary-$host-$system-$source"
    ;;
  images)
    shift
    recipes=$(cd "$ROOT" && sums fixtures/images framework/images | digest)
    built_in=$(cd "$ROOT" && sums suites kind-configs | digest)
    scenarios=
    [ $# = 0 ] || scenarios=$(for scenario; do scenario_sums "$scenario"; done | digest)
    echo "rollcage-images-$host-$(manifest version)-$recipes-$scenarios"
    ;;
  *) usage 'binary | images [SCENARIO…]' ;;
esac
