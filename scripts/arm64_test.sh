# shellcheck shell=bash
# Part of ./dev: compiles Rollcage for arm64, has it build its images under emulation, and starts their programs.

ARM64=aarch64-unknown-linux-gnu
# One release, and the program for disk faults.
ARM64_SCENARIO=(slow-disk --set cluster.version=1.34.3 --set 'rollout={force: true}')

test_arm64() (
  [ "$EUID" = 0 ] || die "the test of arm64 needs root, to map the users of a namespace"
  install_packages "to emulate arm64" gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user-static arch-test file
  rustup target add $ARM64
  CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc cargo build --locked --bin rollcage --target $ARM64
  work=$(mktemp -d -p "$ROLLCAGE_CACHE")
  trap 'rm -rf "$work"' EXIT
  export ROLLCAGE_CACHE=$ROLLCAGE_CACHE/arm64

  # From Linux 6.7, a user namespace can have emulators of its own, so the host's stay as they are.
  coproc unshare --user --mount sh -c 'echo; exec cat'
  read -ru "${COPROC[0]}"
  echo '0 0 65536' | tee "/proc/$COPROC_PID"/{u,g}id_map >/dev/null
  emulated mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
  emulated tee /proc/sys/fs/binfmt_misc/register </usr/lib/binfmt.d/qemu-aarch64.conf >/dev/null

  emulated env QEMU_LD_PREFIX=/usr/aarch64-linux-gnu ROLLCAGE_KUBERNETES_SOURCE=go \
    "${BINARY%/debug/*}/$ARM64/debug/rollcage" image build "${ARM64_SCENARIO[@]}"
  kubernetes=$(cached 'kubernetes-.*')
  start_programs "$work/machine" "$(cached machine)/root.tar" "$(cached 'containerd-.*')/containerd.tar" \
    "$(cached 'crictl-.*')/crictl.tar" "$(cached programs)/machine.tar" "$(cached hinder)/hinder.tar" "$kubernetes/node.tar" <<'END'
for program in systemctl containerd ctr runc crictl keepalived docker-registry kubelet; do $program --version; done
containerd-shim-runc-v2 -v; haproxy -v; etcdctl version; kubeadm version; kubectl version --client; /usr/lib/cni/bridge
hinder 2>&1 | grep -i usage
END
  # nft, iptables and conntrack are left out. They need a kind of netlink socket that the emulator lacks.
  start_programs "$work/pod" "$(cached pod)/root.tar" "$(cached helper)/helper.tar" "$(cached 'etcd-.*')/etcd.tar" \
    "$(cached 'coredns-.*')/coredns.tar" "$(cached programs)/pause.tar" "$kubernetes"/kube-*.tar <<'END'
for program in kube-apiserver kube-controller-manager kube-scheduler kube-proxy etcd coredns catatonit curl; do
  $program --version
done
haproxy -v
END
)

emulated() { nsenter --target "$COPROC_PID" --user --mount --wd="$PWD" "$@"; }

# start_programs ROOT LAYER… <SCRIPT
start_programs() {
  local layer shell=(/bin/sh)
  mkdir "$1"
  for layer in "${@:2}"; do tar --extract --keep-directory-symlink --directory "$1" --file "$layer"; done
  # The host's own programs would start too.
  ! find "$1" -type f -exec file {} + | grep 'ELF .*x86-64' || die "an image for arm64 has programs for x86-64"
  [ ! -e "$1/bin/busybox" ] || shell=(/bin/busybox sh)
  # shellcheck disable=SC2016 # The inner shell expands it.
  emulated unshare --mount sh -ec 'for folder in dev proc; do mkdir -p "$0/$folder"; mount --rbind /$folder "$0/$folder"; done
    exec chroot "$0" "$@"' "$1" "${shell[@]}" -ex
}
