#!/usr/bin/env bash
# Packs a binary for a release, under the name that download.sh looks for, and prints its line of SHA256SUMS.
set -euo pipefail
# shellcheck source=ci/setup/common.sh
. "$(dirname "$0")/common.sh"

[ $# = 2 ] || usage BINARY FOLDER
archive=rollcage-$(target).tar.gz
[ "$("$1" --version)" = "rollcage $(manifest version)" ] || die "$1 is not Rollcage $(manifest version)"

install "$1" "$WORK/rollcage"
cp "$ROOT/LICENSE" "$WORK"
mkdir -p "$2"
# macOS's tar would add a file of extended attributes for each.
COPYFILE_DISABLE=1 tar -czf "$2/$archive" -C "$WORK" rollcage LICENSE
cd "$2"
"${SHA256[@]}" "$archive"
