# shellcheck shell=bash
# Part of ./dev: runs on a node image that must be pulled. Like kindest/node, it has kind's entrypoint and no keepalived.

# make_bare_node_image NAME
make_bare_node_image() {
  local container layer
  engine_docker import - "$1" <"$(cached machine)/root.tar" >/dev/null
  container=$(engine_docker create --network none "$1" sh -ec '
    apt-get purge -qq --autoremove keepalived haproxy >/dev/null
    if ls /usr/lib/*/libnetsnmp* 2>/dev/null; then exit 1; fi
    mkdir /kind && kubeadm version --output short >/kind/version')
  for layer in "$(cached 'containerd-.*')/containerd.tar" "$(cached 'crictl-.*')/crictl.tar" "$(cached kubernetes-1.34.3)/node.tar"; do
    engine_docker cp - "$container:/" <"$layer"
  done
  engine_docker start --attach "$container"
  engine_docker commit --change 'ENTRYPOINT ["/usr/local/bin/entrypoint", "/sbin/init"]' --change 'ENV container=docker' \
    "$container" "$1" >/dev/null
  engine_docker rm "$container" >/dev/null
}

# test_node_image OUT
test_node_image() (
  out=$1 image=$TEST_REGISTRY/node:v1.34.3
  has docker || install_conda docker docker-cli "to fill a registry"
  (rollcage "$BINARY" image build --version 1.34.3)
  work=$(mktemp -d)
  serve_registry "$work" at_engine &
  registry=$!
  trap 'kill "$registry"; rm -r "$work"; engine_docker image rm --force "$image" >/dev/null' EXIT
  make_bare_node_image "$image"
  engine_docker push --quiet "$image"
  engine_docker image rm "$image" >/dev/null

  (rollcage "$BINARY" run scripts/node-image.yaml --set "cluster.nodeImage=$image" --out "$out") 2>&1 | tee "$work/log"
  grep -qF "pulling $image" "$work/log" || die "the node image was not pulled"
)
