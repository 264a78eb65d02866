# shellcheck shell=sh
# Arguments: CHAIN PARENT FOLDER for each layer, parents first.
# Tells containerd that it has unpacked these layers, and links each to the copy that all machines share.
# A pull then asks the registry as ever, and downloads only the manifest and the configuration.
snapshots() { ctr --namespace k8s.io snapshots --snapshotter overlayfs "$@"; }
while [ $# != 0 ]; do
  own=$(snapshots prepare --mounts shared ${2:+"$2"} | grep -oP '("Source": *"|upperdir=)\K/[^"]+')
  snapshots commit "$1" shared
  rmdir "$own"
  ln -s "$3" "$own"
  shift 3
done
