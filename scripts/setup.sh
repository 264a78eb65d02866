# shellcheck shell=bash
# Part of ./dev: installs the tools that are missing, and says so first.

MICROMAMBA_RELEASE=https://github.com/mamba-org/micromamba-releases/releases/latest/download

say() { printf '==> %s\n' "$*" >&2; }

# Exit code 3 is Rollcage's own for a failed environment.
die() {
  printf 'error: %s\n' "$*" >&2
  exit 3
}

has() { command -v "$1" >/dev/null; }

as_root() {
  if [ "$EUID" = 0 ]; then
    "$@"
  else
    has sudo || die "this step needs root, and sudo is missing: $*"
    sudo "$@"
  fi
}

# install_packages PURPOSE PACKAGE…
install_packages() {
  local purpose=$1 package missing=()
  shift
  has dpkg-query || die "./dev needs Debian or Ubuntu, to install $* $purpose"
  for package; do
    [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "Installing with apt, $purpose: ${missing[*]}"
  # One unreachable source fails the update, and need not be the one that has these packages.
  as_root apt-get update -qq >&2 || true
  # With -y alone, apt would settle a conflict by removing the user's package.
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-remove --no-install-recommends "${missing[@]}" >/dev/null ||
    die "apt could not install ${missing[*]}, or not without removing another package"
}

setup_compiler() {
  has cargo || die "Rust 1.95 or later is needed, and cargo is not on the PATH"
  install_packages "to compile" gcc libc6-dev protobuf-compiler libprotobuf-dev
}

setup_linters() {
  local missing=()
  has shellcheck || install_packages "to lint" shellcheck
  setup_go "to lint"
  has python3 || install_packages "to test the scripts for CI" python3
  has actionlint || install_conda actionlint actionlint "to lint the workflow"
  has cargo-deny || install_conda cargo-deny cargo-deny "to check the dependencies' licences"
  cargo fmt --version >/dev/null 2>&1 || missing+=(rustfmt)
  cargo clippy --version >/dev/null 2>&1 || missing+=(clippy)
  if [ ${#missing[@]} -gt 0 ]; then
    has rustup || die "install ${missing[*]} for your Rust toolchain; without rustup, ./dev cannot"
    say "Installing with rustup, to lint: ${missing[*]}"
    rustup component add "${missing[@]}"
  fi
}

# setup_go PURPOSE: into the place where Rollcage itself would put it.
setup_go() {
  has go || { install_conda go/env go-nocgo "$1" && touch "$ROLLCAGE_CACHE/go/whole"; }
}

setup_image_tools() {
  local packages=(mmdebstrap debian-archive-keyring gpg)
  # Without root, mmdebstrap works in a user namespace.
  [ "$EUID" = 0 ] || packages+=(uidmap)
  install_packages "to build images" "${packages[@]}"
  has micromamba || install_micromamba
}

install_micromamba() {
  local platform=linux-64 bin=$ROLLCAGE_CACHE/bin sum
  [ "$(uname -m)" != aarch64 ] || platform=linux-aarch64
  install_packages "to download micromamba" curl ca-certificates
  say "Downloading micromamba into $bin, from $MICROMAMBA_RELEASE"
  mkdir -p "$bin"
  curl -fsSL --output "$bin/micromamba.part" "$MICROMAMBA_RELEASE/micromamba-$platform" || die "cannot download micromamba"
  sum=$(curl -fsSL "$MICROMAMBA_RELEASE/micromamba-$platform.sha256") || die "cannot download micromamba's checksum"
  echo "${sum:0:64}  $bin/micromamba.part" | sha256sum --check --quiet || die "micromamba does not match its checksum"
  chmod +x "$bin/micromamba.part"
  mv "$bin/micromamba.part" "$bin/micromamba"
}

# install_conda FOLDER PACKAGE PURPOSE
install_conda() {
  say "Installing $1 from conda-forge into $ROLLCAGE_CACHE/$1, $3"
  MAMBA_REGISTER_ENVS=false micromamba create --yes --override-channels --channel conda-forge \
    --root-prefix "$ROLLCAGE_CACHE/mamba" --prefix "$ROLLCAGE_CACHE/$1" "$2" >/dev/null || die "cannot install $1"
}
