# shellcheck shell=bash
# Part of ./dev: runs scenarios on a host like a user's. That is Debian 13 with cgroup v2 and its own Docker, under emulation.

# test_vm_demo OUT
test_vm_demo() (
  prepare_vm
  test_in_vm "$1" 16 demo
)

# test_vm_kind OUT
test_vm_kind() (
  prepare_vm
  image=rollcage-test-node:v1.34.3
  make_kinds_node_image "$image"
  engine_docker save "$image" >"$VM/home/node.tar"
  engine_docker image rm "$image" >/dev/null
  (rollcage "$BINARY" image build kind-short)
  cp "$ROOT/scripts/node-image/failover.yaml" "$(PATH=$PATH:$(echo "$ROLLCAGE_CACHE"/kind-*) command -v kind)" "$VM/home"
  test_in_vm "$1" 10 failover.yaml --set cluster.provider=kind --set "cluster.nodeImage=$image"
)

# Sets VM to a folder that lasts as long as the calling shell. What is put into its `home` goes to the machine's user.
prepare_vm() {
  [ "$(uname -m)" = x86_64 ] || die "the emulated machine needs an x86-64 host, whose binary it runs"
  install_packages "to emulate a host" qemu-system-x86 faketime e2fsprogs
  VM=$(mktemp -d -p "$ROLLCAGE_CACHE")
  trap 'as_root rm -rf --one-file-system "$VM"' EXIT
  mkdir "$VM/home"
}

# test_in_vm OUT SLOWDOWN ARGS…: emulation is too slow for Kubernetes' timeouts, so the machine's clock is slowed to match.
test_in_vm() {
  local slowdown=${ROLLCAGE_VM_SLOWDOWN:-$2}
  make_vm "${@:3}"
  say "Starting the machine. A second on its clock takes $slowdown here."
  run_vm "$slowdown"
  mkdir -p "$1"
  cp "$VM/console" "$1"
  debugfs -R "rdump /home/tester/out \"$1\"" "$VM/disk" 2>/dev/null
  [ "$(cat "$1/out/status")" = 0 ] || die "the scenario did not pass in the machine; see $1"
}

# make_vm ARGS…: those of `rollcage run`.
make_vm() {
  local tree=$VM/root home=$VM/root/home/tester
  as_root mmdebstrap --quiet --variant=minbase --dpkgopt=force-unsafe-io \
    --include=linux-image-cloud-amd64,systemd-sysv,udev,dbus,apparmor,docker.io,docker-cli,iptables,procps,sudo \
    --customize-hook="chroot \"\$1\" useradd --create-home --groups docker tester" trixie "$tree"
  as_root install --mode 644 "$ROOT/scripts/vm/job.service" "$tree/etc/systemd/system"
  as_root ln -s ../job.service "$tree/etc/systemd/system/multi-user.target.wants"
  as_root install "$ROOT/scripts/vm/job.sh" "$tree/usr/local/bin/job"
  echo 'tester ALL = NOPASSWD: /usr/sbin/sysctl' | as_root tee "$tree/etc/sudoers.d/tester" >/dev/null
  as_root install "$BINARY" "$tree/usr/local/bin/rollcage"

  # The machine has no network.
  (cd "$VM/home" && rollcage "$BINARY" image export "$VM/images.tar" "$@")
  printf '%s\n' "$@" >"$VM/home/arguments"
  as_root mv "$VM"/home/* "$home"
  as_root env ROLLCAGE_CACHE="$home/.cache/rollcage" "$BINARY" image import "$VM/images.tar"
  as_root chown --recursive --reference "$home" "$home"

  as_root install --mode 644 "$tree/vmlinuz" "$tree/initrd.img" "$VM"
  truncate --size 30G "$VM/disk"
  as_root mke2fs -q -t ext4 -d "$tree" "$VM/disk"
  as_root rm -rf --one-file-system "$tree" "$VM/images.tar"
}

# run_vm SLOWDOWN: shows the job's output, and returns when the machine is off.
# The processor is a plain one, since vector instructions are slower to emulate than the loops that they replace.
run_vm() {
  faketime -m -f "+0 x$(awk "BEGIN { print 1 / $1 }")" qemu-system-x86_64 \
    -accel tcg,thread=multi,tb-size=2048 -cpu qemu64,+popcnt,+rdrand -machine q35 -smp 2 -m 8G -nodefaults -display none -no-reboot \
    -serial "file:$VM/console" -serial stdio -drive "file=$VM/disk,format=raw,if=virtio,cache=unsafe" \
    -kernel "$VM/vmlinuz" -initrd "$VM/initrd.img" \
    -append "root=/dev/vda rw console=ttyS0 panic=-1 mitigations=off init_on_alloc=0 nowatchdog no_timer_check tsc=reliable" </dev/null
}
