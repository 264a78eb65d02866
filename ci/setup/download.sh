#!/usr/bin/env bash
# Puts the released binary of this source in FOLDER. Exits 1 if there is none to use, so that the caller can compile.
#
# RELEASES has a folder for each tag, as OWNER/NAME/releases/download has on GitHub.
# REF is the tag, branch or commit at which this source was checked out.
set -euo pipefail
# shellcheck source=ci/setup/common.sh
. "$(dirname "$0")/common.sh"

[ $# = 3 ] || usage FOLDER RELEASES REF
folder=$1 releases=$2 ref=$3
tag=v$(manifest version)
archive=rollcage-$(target).tar.gz

none() {
  say "No released binary: $*"
  exit 1
}

# A branch has the version of the last release, and may have other code.
[ -n "$releases" ] || none "there is no address to download one from"
if [[ $ref =~ ^[0-9a-f]{40}$ ]]; then
  fetch "$releases/$tag/COMMIT" "$WORK/COMMIT" || none "cannot download from $releases/$tag"
  [ "$ref" = "$(cat "$WORK/COMMIT")" ] || none "$ref is not the commit of $tag"
elif [ "${ref#refs/tags/}" != "$tag" ]; then
  none "the source is at ${ref:-a local checkout}, and not at $tag"
fi

fetch "$releases/$tag/$archive" "$WORK/$archive" || none "cannot download $releases/$tag/$archive"
fetch "$releases/$tag/SHA256SUMS" "$WORK/SHA256SUMS" || none "cannot download $releases/$tag/SHA256SUMS"
awk -v name="$archive" '$2 == name' "$WORK/SHA256SUMS" >"$WORK/sum"
# Compiling instead would hide that the release is damaged, or has been tampered with.
verify "$WORK/$archive" "$WORK/sum" || die "$releases/$tag/$archive does not match SHA256SUMS"
tar -xzf "$WORK/$archive" -C "$WORK" rollcage || die "$archive has no binary in it"

# It is tried in its place, since the temporary folder may not allow programs to run.
{ mkdir -p "$folder" && install "$WORK/rollcage" "$folder/rollcage"; } || die "cannot write to $folder"
if [ "$("$folder/rollcage" --version)" != "rollcage ${tag#v}" ]; then
  rm "$folder/rollcage"
  none "the one in $archive does not start on this host, or is not $tag"
fi
say "Downloaded Rollcage $tag into $folder"
