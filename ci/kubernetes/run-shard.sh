#!/usr/bin/env bash
# The Job's entrypoint: starts a Docker engine, and runs this pod's shard of the scenarios that it is given.
set -euo pipefail

# The clusters' addresses must not meet those of the pod network, and they need no way out.
[ -n "${IS_SEALED:-}" ] || IS_SEALED=yes exec unshare --net --mount "$0" "$@"
ip link set lo up

# With cgroup v1, systemd also uses the v2 tree, where the engine must see it to give each machine a place of its own.
if [ -d /sys/fs/cgroup/systemd ] && ! mountpoint --quiet /sys/fs/cgroup/unified; then
  mkdir -p /sys/fs/cgroup/unified
  mount --types cgroup2 none /sys/fs/cgroup/unified
fi

dockerd --bridge none >/var/log/dockerd.log 2>&1 &
until curl -fs --output /dev/null --unix-socket /var/run/docker.sock http://localhost/_ping; do
  if [ $SECONDS -gt 90 ] || ! kill -0 $!; then
    tail /var/log/dockerd.log >&2
    exit 3
  fi
  sleep 0.2
done

shard=$((JOB_COMPLETION_INDEX + 1))
export ROLLCAGE_CACHE=/var/cache/rollcage
exec rollcage run "$@" --shard "$shard/$SHARDS" --out "/results/shard-$shard" --resume
