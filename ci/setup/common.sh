# shellcheck shell=bash
# What the scripts in this folder share. They also run on macOS, whose bash is 3.2.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT

say() { printf '==> %s\n' "$*" >&2; }

# Exit code 3 is Rollcage's own for a failed environment.
die() {
  printf 'error: %s\n' "$*" >&2
  exit 3
}

usage() {
  printf 'Usage: %s %s\n' "$0" "$*" >&2
  exit 2
}

has() { command -v "$1" >/dev/null; }

# manifest FIELD: its value in [workspace.package].
manifest() { sed -n "/^\[workspace\.package\]/,/^\[/s/^$1 = \"\(.*\)\"/\1/p" "$ROOT/Cargo.toml"; }

# Rust's name for this host.
target() {
  local arch
  arch=$(uname -m)
  [ "$arch" != arm64 ] || arch=aarch64
  case $(uname -s) in
    Linux) echo "$arch-unknown-linux-gnu" ;;
    Darwin) echo "$arch-apple-darwin" ;;
    *) die "Rollcage runs on Linux and macOS, and this is $(uname -s)" ;;
  esac
}

SHA256=(sha256sum)
has sha256sum || SHA256=(shasum --algorithm 256)

# fetch ADDRESS FILE
fetch() { curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 600 --output "$2" "$1"; }

# verify FILE CHECKSUM-FILE, whose first word is the file's SHA-256.
verify() { [ "$("${SHA256[@]}" <"$1" | cut -c -64)" = "$(head -n 1 "$2" | cut -c -64)" ]; }

as_root() { if [ "$EUID" = 0 ]; then "$@"; else sudo "$@"; fi; }

install_packages() {
  local package missing=()
  has dpkg-query || die "this host is not Debian or Ubuntu; install its equivalents of $*"
  for package; do
    [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "Installing with apt: ${missing[*]}"
  # One unreachable source fails the update, and need not be the one that has these packages.
  as_root apt-get update -qq >&2 || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-remove --no-install-recommends "${missing[@]}" >/dev/null ||
    die "apt could not install ${missing[*]}"
}
