# shellcheck shell=bash
# Part of ./dev test --all: installs the last commit as users would, and runs each binary with no checkout.

# test_install OUT
test_install() (
  out=$1 work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  export CARGO_TARGET_DIR=${BINARY%/debug/*}
  cargo install --locked --git "file://$ROOT" --root "$work/git" rollcage
  run_from_empty_folder "$work/git/bin/rollcage" smoke-upgrade "$out/git"

  git clone --quiet "$ROOT" "$work/clone"
  (cd "$work/clone" && cargo package --locked --workspace --exclude rollcage-fuzz --exclude rollcage-head-start \
    --no-verify --target-dir "$work/target")
  cd "$work" || return
  patches=()
  for crate in target/package/*.crate; do tar --extract --file "$crate"; done
  for part in rollcage-[a-z]*; do patches+=(--config "patch.crates-io.${part%-*}.path='$work/$part'"); done
  rm -rf clone
  cargo install --locked "${patches[@]}" --path rollcage-[0-9]* --root "$work/crates"
  run_from_empty_folder "$work/crates/bin/rollcage" smoke-upgrade "$out/crates"
)
