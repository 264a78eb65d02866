#!/usr/bin/env bash
# Tests the scripts in this folder against a release on loopback. It compiles and installs nothing: the compilers and
# package managers are stand-ins. With no BINARY, so is Rollcage.
set -euo pipefail
# shellcheck source=ci/setup/common.sh
. "$(dirname "$0")/common.sh"

# stub FILE BODY
stub() {
  mkdir -p "$(dirname "$1")"
  printf '#!/bin/sh\n%s\n' "$2" >"$1"
  chmod +x "$1"
}

# expect CODE TEXT COMMAND…
expect() {
  local code=0
  "${@:3}" >"$WORK/log" 2>&1 || code=$?
  if [ $code != "$1" ] || ! grep -qF -- "$2" "$WORK/log"; then
    cat "$WORK/log" >&2
    die "expected exit code $1 and \"$2\", and got $code, from: ${*:3}"
  fi
  echo "ok  $1  $2"
}

# publish FILE: beside its checksum, as rustup and micromamba are.
publish() { "${SHA256[@]}" <"$1" >"$1.sha256"; }

version=$(manifest version) rust=$(manifest rust-version)
tag=v$version archive=rollcage-$(target).tar.gz commit=$(printf 'a%.0s' {1..40})
stub "$WORK/rollcage" "echo rollcage $version"
binary=${1:-$WORK/rollcage}

# The scripts run from a copy of the source, which the test can change.
mkdir -p "$WORK/source/ci" "$WORK/www/$tag"
(cd "$ROOT" && cp -R Cargo.toml Cargo.lock LICENSE framework fixtures suites kind-configs "$WORK/source" && cp -R ci/setup "$WORK/source/ci")
setup=$WORK/source/ci/setup release=$WORK/www/$tag
cd "$WORK"

python3 -u -m http.server 0 --bind 127.0.0.1 --directory www >server.log 2>&1 &
server=$!
trap 'kill "$server"; rm -rf "$WORK"' EXIT
until port=$(grep -oE 'port [0-9]+' server.log); do
  kill -0 "$server" || die "the server did not start"
  sleep 0.1
done
address=http://127.0.0.1:${port#port }
export no_proxy=127.0.0.1

say download.sh
download() { "$setup/download.sh" "$WORK/my bin" "$@"; }
expect 1 "cannot download" download "$address" "$tag"
"$setup/package.sh" "$binary" "$release" >"$release/SHA256SUMS"
echo "$commit" >"$release/COMMIT"
for ref in "$tag" "refs/tags/$tag" "$commit"; do
  expect 0 "Downloaded Rollcage $tag" download "$address" "$ref"
  cmp "$binary" "my bin/rollcage"
  rm "my bin/rollcage"
done
expect 1 "the source is at main" download "$address" main
expect 1 "a local checkout" download "$address" ""
expect 1 "is not the commit of $tag" download "$address" "${commit//a/b}"
expect 1 "no address" download "" "$tag"
echo damage >>"$release/$archive"
expect 3 "does not match SHA256SUMS" download "$address" "$tag"
: >"$release/SHA256SUMS"
expect 3 "does not match SHA256SUMS" download "$address" "$tag"
rm "$release/SHA256SUMS"
expect 1 "$tag/SHA256SUMS" download "$address" "$tag"
stub broken/rollcage 'exit 127'
expect 3 "is not Rollcage" "$setup/package.sh" broken/rollcage "$release"
tar -czf "$release/$archive" -C broken rollcage
(cd "$release" && "${SHA256[@]}" "$archive" >SHA256SUMS)
expect 1 "does not start on this host" download "$address" "$tag"
[ ! -e "my bin/rollcage" ] || die "a binary that was refused is still there"

# Only these programs are on the path from here on, so that no real compiler or package manager is called.
mkdir plain
for program in bash sh cat chmod cp curl cut dirname head install mkdir mktemp rm sed sha256sum shasum sort uname; do
  ! has $program || ln -s "$(command -v $program)" plain
done
stub plain/dpkg-query 'printf installed'
stub plain/protoc :
# within FOLDER COMMAND…: with the stand-ins in that folder.
within() { env PATH="$WORK/$1:$WORK/plain" RUSTUP_UPDATE_ROOT="$address" MICROMAMBA_RELEASE="$address" "${@:2}"; }

say compile.sh
compiler="for root; do :; done; mkdir -p \"\$root/bin\"; cp '$WORK/rollcage' \"\$root/bin\""
stub new/rustc 'echo rustc 1.1000.0'
stub new/cargo "echo own cargo; $compiler"
expect 0 "own cargo" within new "$setup/compile.sh" from-new
stub old/rustc 'echo rustc 1.9.0'
stub old/cargo 'exit 1'
stub old/rustup "echo rustup \"\$@\"; [ \"\$1\" != run ] || { $compiler; }"
expect 0 "rustup run $rust cargo install --locked" within old "$setup/compile.sh" from-old
init=www/dist/$(target)/rustup-init
stub "$init" "mkdir -p \"\$CARGO_HOME/bin\"; cp '$WORK/old/rustup' \"\$CARGO_HOME/bin\""
publish "$init"
expect 0 "rustup toolchain install $rust" within none "$setup/compile.sh" from-none
for folder in from-*; do cmp rollcage "$folder/rollcage"; done
echo >>"$init"
expect 3 "rustup does not match" within none "$setup/compile.sh" from-none
stub new/cargo 'echo does not compile; exit 101'
expect 101 "does not compile" within new "$setup/compile.sh" from-new

if [ "$(uname -s)" = Linux ]; then
  say tools.sh
  for mamba in www/micromamba-linux-{64,aarch64}; do
    # shellcheck disable=SC2016 # The stand-in expands these.
    stub "$mamba" 'until [ "$1" = --prefix ]; do shift; done; mkdir -p "$2/bin"; : >"$2/bin/kind"; : >"$2/bin/docker"'
    publish "$mamba"
  done
  expect 0 "kubernetes-kind=0.31 docker-cli" within none "$setup/tools.sh" tools
  ls tools/{micromamba,kind,docker} >/dev/null
  for mamba in www/micromamba-linux-{64,aarch64}; do echo >>"$mamba"; done
  expect 3 "micromamba does not match" within none "$setup/tools.sh" other-tools
fi

say cache-key.sh
mkdir -p mine/.git mine/out
touch mine/a.yaml mine/out/campaign.json one.yaml
# after same|changes FILE ARGUMENT…: what an edit of the file does to that key.
after() {
  local before now found=changes
  before=$("$setup/cache-key.sh" "${@:3}")
  echo '#' >>"$2"
  now=$("$setup/cache-key.sh" "${@:3}")
  [ "$before" != "$now" ] || found=same
  [ $found = "$1" ] || die "the key of \"${*:3}\" after an edit of $2: expected $1, and got $found"
  echo "ok  $1  ${*:3}: $2"
}
[ "$("$setup/cache-key.sh" images smoke)" = "$("$ROOT/ci/setup/cache-key.sh" images smoke)" ] || die "a key depends on the checkout's path"
expect 0 "$("$setup/cache-key.sh" images)" "$setup/cache-key.sh" images smoke
expect 0 "-$version-" "$setup/cache-key.sh" images smoke
after changes source/fixtures/images/pod.packages images mine
after changes source/framework/images/src/lib.rs images mine
after changes source/suites/demo/demo.yaml images demo
after changes mine/a.yaml images mine
after changes one.yaml images mine one.yaml
after same mine/.git/x.json images mine
after same mine/out/result.json images mine
after same source/framework/judge/src/lib.rs images mine
after changes source/framework/judge/src/lib.rs binary
say "Everything passed"
