#!/usr/bin/env bash
# Makes the Job's image in the Docker engine, from Debian 13, a Rollcage binary, and a file from `rollcage image export`.
set -euo pipefail

if [ $# != 3 ]; then
  echo "Usage: $0 BINARY EXPORTED-IMAGES IMAGE-NAME" >&2
  exit 2
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

install -D "$1" "$work/own/usr/local/bin/rollcage"
install "$(dirname "$0")/run-shard.sh" "$work/own/usr/local/bin/run-shard"
ROLLCAGE_CACHE=$work/own/var/cache/rollcage "$1" image import "$2"
mmdebstrap --quiet --mode=unshare --variant=essential --include=docker.io,iptables,iproute2,curl,mount --skip=output/dev trixie - >"$work/root.tar"
tar --append --file "$work/root.tar" --directory "$work/own" --owner 0 --group 0 \
  ./usr/local/bin/rollcage ./usr/local/bin/run-shard ./var/cache/rollcage
docker import --change 'ENTRYPOINT ["/usr/local/bin/run-shard"]' "$work/root.tar" "$3"
