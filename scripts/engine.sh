# shellcheck shell=bash
# Part of ./dev: the private Docker engine, in a network namespace with no way out.

# Sockets need a short path. Root runs what is in these folders, so they are not in the user's cache.
choose_engine() {
  ENGINE=$1
  ENGINE_RUN=/run/$ENGINE
  ENGINE_HOME=/var/lib/$ENGINE
  ENGINE_SOCKET=$ENGINE_RUN/docker.sock
  ENGINE_NETNS=/run/netns/$ENGINE
}

choose_engine "rollcage-$EUID"

uses_private_engine() {
  case ${ROLLCAGE_ENGINE:-} in
    private) ;;
    "") engine_answers || ! "$BINARY" doctor --engine-only >/dev/null ;;
    *) die "ROLLCAGE_ENGINE is \"$ROLLCAGE_ENGINE\"; set it to \"private\", or leave it empty" ;;
  esac
}

# Replaces this shell by a command that reaches the engine and its containers, so that signals go straight to it.
at_engine() {
  uses_private_engine || exec "$@"
  engine_answers || engine_up
  export DOCKER_HOST=unix://$ENGINE_SOCKET
  unset DOCKER_TLS_VERIFY DOCKER_CERT_PATH DOCKER_CONTEXT
  # `ip netns exec` would remount /sys, and hide the cgroups.
  [ "$EUID" != 0 ] || exec nsenter --net="$ENGINE_NETNS" "$@"
  exec sudo --preserve-env nsenter --net="$ENGINE_NETNS" \
    setpriv --reuid "$EUID" --regid "$(id -g)" --init-groups env HOME="$HOME" PATH="$PATH" "$@"
}

engine_answers() {
  [ -S "$ENGINE_SOCKET" ] && curl -fs --max-time 10 --output /dev/null --unix-socket "$ENGINE_SOCKET" http://localhost/_ping
}

engine_up() {
  install_packages "for the private engine" mmdebstrap debian-archive-keyring libseccomp2 iptables iproute2 curl procps
  [ -x "$ENGINE_HOME/bin/runc" ] || engine_install
  say "Starting a private Docker engine in the network namespace $ENGINE; \`./dev down\` removes it"
  engine_stop
  as_root mkdir -p "$ENGINE_RUN"
  as_root ip netns add "$ENGINE"
  as_root ip -netns "$ENGINE" link set lo up
  engine_start '{}'
}

# engine_start SETTINGS: those, and a containerd of its own, keep it apart from any Docker on the host.
engine_start() {
  echo "$1" | as_root tee "$ENGINE_RUN/daemon.json" >/dev/null
  printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n' |
    as_root tee "$ENGINE_RUN/containerd.toml" >/dev/null
  engine_daemon containerd --config "$ENGINE_RUN/containerd.toml" --address "$ENGINE_RUN/containerd.sock" \
    --root "$ENGINE_HOME/containerd" --state "$ENGINE_RUN/containerd"
  engine_daemon dockerd --config-file "$ENGINE_RUN/daemon.json" --containerd "$ENGINE_RUN/containerd.sock" \
    --host "unix://$ENGINE_SOCKET" --group "$(id -g)" --pidfile "$ENGINE_RUN/docker.pid" --bridge none \
    --data-root "$ENGINE_HOME/docker" --exec-root "$ENGINE_RUN/docker" --exec-opt native.cgroupdriver=cgroupfs

  local deadline=$((SECONDS + 90))
  until engine_answers; do
    [ $SECONDS -lt $deadline ] || die "the private engine did not start; see $ENGINE_HOME/dockerd.log"
    sleep 0.2
  done
}

# Debian 12's Docker 20.10 cannot start privileged containers on a host that withholds any capability.
engine_install() {
  say "Unpacking Docker, containerd and runc from Debian's packages into $ENGINE_HOME"
  as_root rm -rf "$ENGINE_HOME/bin.part"
  as_root mkdir -p "$ENGINE_HOME/bin.part"
  as_root mmdebstrap --quiet --mode=unshare --variant=extract --include=docker.io,containerd trixie - |
    as_root tar --extract --directory "$ENGINE_HOME/bin.part" --strip-components 3 \
      ./usr/sbin/dockerd ./usr/sbin/docker-proxy ./usr/bin/containerd ./usr/bin/containerd-shim-runc-v2 ||
    die "cannot fetch Debian 13's Docker; is debian-archive-keyring recent enough to know Debian 13?"
  # It is not installed, since it conflicts with Docker's own containerd.io.
  as_root mmdebstrap --quiet --mode=unshare --variant=extract --include=runc bookworm - |
    as_root tar --extract --directory "$ENGINE_HOME/bin.part" --strip-components 3 ./usr/sbin/runc ||
    die "cannot fetch Debian 12's runc"
  as_root rm -rf "$ENGINE_HOME/bin"
  as_root mv "$ENGINE_HOME/bin.part" "$ENGINE_HOME/bin"
}

engine_daemon() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  as_root nsenter --net="$ENGINE_NETNS" env PATH="$ENGINE_HOME/bin:/usr/sbin:/usr/bin:/sbin:/bin" \
    setsid --fork sh -c 'cd / && exec "$@" >"$0" 2>&1 </dev/null' "$ENGINE_HOME/$1.log" "$ENGINE_HOME/bin/$1" "${@:2}"
}

# Also clears what an engine that was killed left behind.
engine_stop() {
  local own="^$ENGINE_HOME/bin/" shims
  # Each container dies with its first process, which is a child of its shim.
  shims=$(pgrep --delimiter , --full "${own}containerd-shim" || true)
  [ -z "$shims" ] || as_root pkill -KILL --parent "$shims" || true
  as_root pkill --full "${own}dockerd" || true
  timeout 30 pidwait --full "${own}dockerd" || true
  as_root pkill -KILL --full "$own" || true
  timeout 30 pidwait --full "$own" || true

  findmnt --list --noheadings --output TARGET | { grep -E "^($ENGINE_RUN|$ENGINE_HOME)/" || true; } | sort --reverse |
    while read -r mount; do as_root umount --lazy "$mount"; done
  [ ! -e "$ENGINE_NETNS" ] || as_root ip netns delete "$ENGINE"
  as_root rm -rf --one-file-system "$ENGINE_RUN"
}

engine_down() {
  if [ ! -e "$ENGINE_HOME" ] && [ ! -e "$ENGINE_NETNS" ]; then
    say "There is no private engine"
    return
  fi
  engine_stop
  as_root rm -rf --one-file-system "$ENGINE_HOME"
  say "The private engine is removed. Built images stay in $ROLLCAGE_CACHE."
}

engine_docker() { (at_engine docker "$@"); }
