#!/usr/bin/env bash
# Installs what Rollcage calls to build images and to run kind. What does not come from apt goes into FOLDER.
set -euo pipefail
# shellcheck source=ci/setup/common.sh
. "$(dirname "$0")/common.sh"

[ $# = 1 ] || usage FOLDER
[ "$(uname -s)" = Linux ] || die "only a Linux runner can build images"
mkdir -p "$1"
folder=$(cd "$1" && pwd)
PATH=$folder:$PATH

if has dpkg-query || ! has mmdebstrap; then
  # On Ubuntu, mmdebstrap needs gpg to find Debian's keys. Without root, it needs uidmap.
  install_packages mmdebstrap debian-archive-keyring gpg uidmap curl ca-certificates
fi

if ! has micromamba; then
  platform=linux-64
  [ "$(uname -m)" != aarch64 ] || platform=linux-aarch64
  address=${MICROMAMBA_RELEASE:-https://github.com/mamba-org/micromamba-releases/releases/latest/download}/micromamba-$platform
  say "Downloading micromamba from $address"
  { fetch "$address" "$WORK/micromamba" && fetch "$address.sha256" "$WORK/sum"; } || die "cannot download micromamba"
  verify "$WORK/micromamba" "$WORK/sum" || die "micromamba does not match its checksum"
  install "$WORK/micromamba" "$folder/micromamba"
fi

# A runner's own kind may be newer than Rollcage supports.
packages=(kubernetes-kind=0.31)
has docker || packages+=(docker-cli)
say "Installing from conda-forge: ${packages[*]}"
MAMBA_REGISTER_ENVS=false micromamba create --yes --override-channels --channel conda-forge \
  --root-prefix "$WORK/mamba" --prefix "$WORK/env" "${packages[@]}" >/dev/null || die "cannot install ${packages[*]}"
install "$WORK/env/bin/kind" "$folder/kind"
has docker || install "$WORK/env/bin/docker" "$folder/docker"
