# shellcheck shell=bash
# Part of ./dev: builds the Debian layers and etcd on a host that has only Docker, and runs a scenario on them.

BARE_ETCD=3.5.21
BARE_SCENARIO=(smoke-in-place --set "cluster.etcd=$BARE_ETCD")

# test_bare_host OUT
test_bare_host() (
  out=$1
  has docker || install_conda docker docker-cli "to fill a registry"
  (rollcage "$BINARY" image build "${BARE_SCENARIO[@]}")
  work=$(mktemp -d -p "$ROLLCAGE_CACHE")
  # Go leaves its modules read-only.
  trap 'chmod -R u+w "$work/cache/go-in-container"; rm -rf "$work"' EXIT

  # Kubernetes and the other Go programs are taken over, since they would take long and show no more.
  mkdir "$work/bin" "$work/cache"
  cp --archive --link "$ROLLCAGE_CACHE/images" "$work/cache"
  rm -r "$work"/cache/images/{machine,pod,helper,programs,"etcd-$BARE_ETCD"}-*
  on_bare_host=(env "PATH=$work/bin" "ROLLCAGE_CACHE=$work/cache" "ROLLCAGE_KUBERNETES_SOURCE=go" "$BINARY")

  build_in_container "$work" "${on_bare_host[@]}" image build "${BARE_SCENARIO[@]}"
  (at_engine "${on_bare_host[@]}" run "${BARE_SCENARIO[@]}" --out "$out")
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
  export ROLLCAGE_BUILDER_IMAGE=$TEST_REGISTRY/debian:trixie
  trap 'kill "${registry:-}" || true; [[ $ENGINE != *-builder ]] || engine_down' EXIT
  # A second engine would delete the bridge of the host's own Docker, which serves as well.
  [ -e /sys/class/net/docker0 ] || start_builder_engine

  serve_registry "$1" exec &
  registry=$!
  mmdebstrap --quiet --mode=unshare --variant=apt --skip=output/dev trixie - | docker import - "$ROLLCAGE_BUILDER_IMAGE"
  docker push --quiet "$ROLLCAGE_BUILDER_IMAGE"
  docker image rm "$ROLLCAGE_BUILDER_IMAGE" >/dev/null

  "${@:2}"
  left=$(docker ps --all --quiet --filter "ancestor=$ROLLCAGE_BUILDER_IMAGE")
  [ -z "$left" ] || timeout 60 docker wait "$left" || [ $? = 1 ] || die "the build has left its container running"
  docker image rm --force "$ROLLCAGE_BUILDER_IMAGE" | grep -q Untagged || die "the builder's image was not pulled"
)
