#!/usr/bin/env bash
# Compiles this source into FOLDER, after installing whatever that needs.
set -euo pipefail
# shellcheck source=ci/setup/common.sh
. "$(dirname "$0")/common.sh"

[ $# = 1 ] || usage FOLDER
mkdir -p "$1"
folder=$(cd "$1" && pwd)
rust=$(manifest rust-version)
cd "$ROOT"

if [ "$(uname -s)" = Darwin ]; then
  has protoc || brew install protobuf
elif has dpkg-query || ! has protoc; then
  install_packages gcc libc6-dev protobuf-compiler libprotobuf-dev
fi

has_rust() {
  local found
  found=$(rustc --version 2>/dev/null | cut -d ' ' -f 2) && has cargo &&
    [ "$(printf '%s\n' "$rust" "$found" | sort -V | head -n 1)" = "$rust" ]
}

# It is gone afterwards, and touches neither the home folder nor the shell's profile.
install_rustup() {
  local address
  address=${RUSTUP_UPDATE_ROOT:-https://static.rust-lang.org/rustup}/dist/$(target)/rustup-init
  say "Downloading rustup from $address"
  { fetch "$address" "$WORK/rustup-init" && fetch "$address.sha256" "$WORK/sum"; } || die "cannot download rustup"
  verify "$WORK/rustup-init" "$WORK/sum" || die "rustup does not match its checksum"
  chmod +x "$WORK/rustup-init"
  export RUSTUP_HOME=$WORK/rustup CARGO_HOME=$WORK/cargo PATH=$WORK/cargo/bin:$PATH
  "$WORK/rustup-init" -y --quiet --no-modify-path --default-toolchain none
}

cargo=(cargo)
if ! has_rust; then
  has rustup || install_rustup
  say "Installing Rust $rust"
  rustup toolchain install "$rust" --profile minimal --no-self-update
  cargo=(rustup run "$rust" cargo)
fi

say "Compiling Rollcage into $folder"
"${cargo[@]}" install --locked --path . --root "$WORK/installed"
install "$WORK/installed/bin/rollcage" "$folder/rollcage"
