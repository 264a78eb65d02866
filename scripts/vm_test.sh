# shellcheck shell=bash
# Part of ./dev: runs the demo on a host like a user's. That is Debian 13 with cgroup v2 and its own Docker, under emulation.

# Emulation is too slow for Kubernetes' timeouts, so the machine's clock runs this many times slower than the host's.
VM_SLOWDOWN=${ROLLCAGE_VM_SLOWDOWN:-16}

# test_vm OUT
test_vm() (
  [ "$(uname -m)" = x86_64 ] || die "the emulated machine needs an x86-64 host, whose binary it runs"
  install_packages "to emulate a host" qemu-system-x86 faketime e2fsprogs
  work=$(mktemp -d -p "$ROLLCAGE_CACHE")
  trap 'as_root rm -rf --one-file-system "$work"' EXIT
  make_vm "$work" demo
  say "Starting the machine. A second on its clock takes $VM_SLOWDOWN here."
  run_vm "$work"
  mkdir -p "$1"
  cp "$work/console" "$1"
  debugfs -R "rdump /home/tester/out \"$1\"" "$work/disk" 2>/dev/null
  [ "$(cat "$1/out/status")" = 0 ] || die "the demo did not pass in the machine; see $1"
)

# make_vm WORK SCENARIO
make_vm() {
  local tree=$1/root home=$1/root/home/tester
  as_root mmdebstrap --quiet --variant=minbase --dpkgopt=force-unsafe-io \
    --include=linux-image-cloud-amd64,systemd-sysv,udev,dbus,apparmor,docker.io,iptables,procps,sudo \
    --customize-hook="chroot \"\$1\" useradd --create-home --groups docker tester" trixie "$tree"
  as_root install --mode 644 "$ROOT/scripts/vm/job.service" "$tree/etc/systemd/system"
  as_root ln -s ../job.service "$tree/etc/systemd/system/multi-user.target.wants"
  as_root install "$ROOT/scripts/vm/job.sh" "$tree/usr/local/bin/job"
  echo 'tester ALL = NOPASSWD: /usr/sbin/sysctl' | as_root tee "$tree/etc/sudoers.d/tester" >/dev/null
  as_root install "$BINARY" "$tree/usr/local/bin/rollcage"

  # The machine has no network.
  (rollcage "$BINARY" image export "$1/images.tar" "$2")
  as_root env ROLLCAGE_CACHE="$home/.cache/rollcage" "$BINARY" image import "$1/images.tar"
  as_root chown --recursive --reference "$home" "$home"

  as_root install --mode 644 "$tree/vmlinuz" "$tree/initrd.img" "$1"
  truncate --size 30G "$1/disk"
  as_root mke2fs -q -t ext4 -d "$tree" "$1/disk"
  as_root rm -rf --one-file-system "$tree" "$1/images.tar"
}

# run_vm WORK: shows the job's output, and returns when the machine is off.
# The processor is a plain one, since vector instructions are slower to emulate than the loops that they replace.
run_vm() {
  faketime -m -f "+0 x$(awk "BEGIN { print 1 / $VM_SLOWDOWN }")" qemu-system-x86_64 \
    -accel tcg,thread=multi,tb-size=2048 -cpu qemu64,+popcnt,+rdrand -machine q35 -smp 2 -m 8G -nodefaults -display none -no-reboot \
    -serial "file:$1/console" -serial stdio -drive "file=$1/disk,format=raw,if=virtio,cache=unsafe" \
    -kernel "$1/vmlinuz" -initrd "$1/initrd.img" \
    -append "root=/dev/vda rw console=ttyS0 panic=-1 mitigations=off init_on_alloc=0 nowatchdog no_timer_check tsc=reliable" </dev/null
}
