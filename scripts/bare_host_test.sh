# shellcheck shell=bash
# Part of ./dev: builds the Debian layers on a host that has only Docker and Go, and runs a scenario on them.

BARE_SCENARIO=smoke-in-place
BARE_REGISTRY=127.0.0.1:5877

# test_bare_host OUT
test_bare_host() (
  out=$1
  has docker || install_conda docker docker-cli "to fill a registry"
  setup_go "to build images"
  (rollcage "$BINARY" image build "$BARE_SCENARIO")
  work=$(mktemp -d -p "$ROLLCAGE_CACHE")
  trap 'rm -rf "$work"' EXIT

  # What Go builds, and Kubernetes, are taken over, since they need no tool that is missing here.
  mkdir "$work/bin" "$work/cache"
  cp --archive --link "$ROLLCAGE_CACHE/images" "$work/cache"
  rm -r "$work"/cache/images/{machine,pod,helper,programs}-*
  ln -s "$(command -v go)" "$work/bin"
  on_bare_host=(env "PATH=$work/bin" "ROLLCAGE_CACHE=$work/cache" "ROLLCAGE_KUBERNETES_SOURCE=go" "$BINARY")

  build_in_container "$work" "${on_bare_host[@]}" image build "$BARE_SCENARIO"
  (at_engine "${on_bare_host[@]}" run "$BARE_SCENARIO" --out "$out")
)

# It runs no cluster. It is in the host's network, so that it reaches Debian's packages, and leaves that as it is.
start_builder_engine() {
  choose_engine "rollcage-$EUID-builder"
  engine_install
  as_root mkdir -p "$ENGINE_RUN"
  as_root ip netns attach "$ENGINE" $$
  engine_start '{"iptables": false, "ip6tables": false, "ip-forward": false}'
  export DOCKER_HOST=unix://$ENGINE_SOCKET
}

# build_in_container WORK COMMAND…
build_in_container() (
  export ROLLCAGE_BUILDER_IMAGE=$BARE_REGISTRY/debian:trixie
  trap 'kill "${registry:-}" || true; [[ $ENGINE != *-builder ]] || engine_down' EXIT
  # A second engine would delete the bridge of the host's own Docker, which serves as well.
  [ -e /sys/class/net/docker0 ] || start_builder_engine

  tar --extract --to-stdout --wildcards --file "$ROLLCAGE_CACHE"/images/programs-*/machine.tar '*/docker-registry' >"$1/registry"
  chmod +x "$1/registry"
  echo "{version: 0.1, storage: {filesystem: {rootdirectory: $1/store}}, http: {addr: '$BARE_REGISTRY'}}" >"$1/registry.yml"
  "$1/registry" serve "$1/registry.yml" >"$1/registry.log" 2>&1 &
  registry=$!
  mmdebstrap --quiet --mode=unshare --variant=apt --skip=output/dev trixie - | docker import - "$ROLLCAGE_BUILDER_IMAGE"
  docker push --quiet "$ROLLCAGE_BUILDER_IMAGE"
  docker image rm "$ROLLCAGE_BUILDER_IMAGE" >/dev/null

  "${@:2}"
  left=$(docker ps --all --quiet --filter "ancestor=$ROLLCAGE_BUILDER_IMAGE")
  [ -z "$left" ] || timeout 60 docker wait "$left" || [ $? = 1 ] || die "the build has left its container running"
  docker image rm --force "$ROLLCAGE_BUILDER_IMAGE" | grep -q Untagged || die "the builder's image was not pulled"
)
