# shellcheck shell=bash
# Part of ./dev: runs scenarios on a cluster that kind has made by itself, and compares that cluster before and after.

THEIRS=rollcage-test-theirs

in_theirs() { engine_docker exec --interactive "$THEIRS-$1" sh -e; }

# make_their_image OUT: a node image that holds its own Kubernetes images, as kind's do, and nothing of a run's.
make_their_image() {
  local out=$1 run node container
  (rollcage "$BINARY" run suites/smoke/smoke-own-tool.yaml --keep --out "$out/source") >"$out/source.log" 2>&1
  run=$(grep -oP 'rollcage clean \K[0-9a-f]+' "$out/source.log")
  node=rollcage-$run-cp1
  # shellcheck disable=SC2016 # The node's shell expands it.
engine_docker exec "$node" sh -ec '
    for image in $(ctr -n k8s.io images list --quiet | grep -E "/(kube-.*|etcd|pause|coredns):"); do
      name=$(echo "registry.k8s.io/${image#*/}" | sed "s|/coredns|&&|")
      ctr -n k8s.io content fetch --hosts-dir /etc/containerd/certs.d "$image" >/dev/null
      ctr -n k8s.io images tag "$image" "$name"
    done >/var/tmp/names
    ctr -n k8s.io images export /var/tmp/images.tar $(cat /var/tmp/names)'
  engine_docker cp "$node:/var/tmp/images.tar" "$out"
  container=$(engine_docker create --network none "$(engine_docker inspect --format '{{.Image}}' "$node")" sh -e /prepare)
  (rollcage "$BINARY" clean "$run")
  engine_docker cp "$out/images.tar" "$container:/images.tar"
  engine_docker cp scripts/attach/prepare.sh "$container:/prepare"
  engine_docker start --attach "$container"
  engine_docker commit --change 'ENTRYPOINT ["/entry", "3.10"]' --change 'CMD []' "$container" "$THEIRS" >/dev/null
  engine_docker rm "$container" >/dev/null
  rm "$out/images.tar"
}

# their_kind ARGS…: with the kind that a run has built.
their_kind() {
  (PATH=$PATH:$(echo "$ROLLCAGE_CACHE"/kind-*) KUBECONFIG=$THEIR_KUBECONFIG at_engine kind "$@" --name "$THEIRS")
}

make_their_cluster() {
  their_kind create cluster --image "$THEIRS" --config scripts/attach/kind.yaml
  local node ranges
  ranges=$(in_theirs control-plane <<<"kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes \
    --output 'jsonpath={range .items[*]}{.status.addresses[0].address}={.spec.podCIDR} {end}'")
  for node in control-plane worker; do engine_docker exec --interactive "$THEIRS-$node" sh -es "$ranges" <scripts/attach/network.sh; done
  # Pods in this image cannot use Docker's DNS, and kube-proxy must find the control plane.
  in_theirs worker <<<"getent ahostsv4 $THEIRS-control-plane | sed -n '1s/STREAM//p' >/var/tmp/host; cat /var/tmp/host >>/etc/hosts"
  local kubectl="kubectl --kubeconfig /etc/kubernetes/admin.conf --namespace kube-system"
  in_theirs control-plane <<<"$kubectl delete pods --selector k8s-app=kube-proxy; $kubectl rollout status deployment coredns"
}

describe_theirs() {
  local node
  for node in control-plane worker; do in_theirs $node <scripts/attach/describe.sh | sed "s/^/$node /"; done | sort
  engine_docker network inspect kind --format '{{range .Containers}}{{println .Name}}{{end}}' | sort
}

# stop_run OUT SIGNAL: sends the signal to a run once its last fault is in place.
stop_run() {
  local run
  (at_engine "$BINARY" run scripts/attach/faults.yaml --attach "$THEIRS" --set 'rollout.command=[sleep, "600"]' --out "$1") >"$1.log" 2>&1 &
  run=$!
  until [ "$(grep -cs '"armed"' "$1/faults/history.jsonl")" = "$(grep -c inject: scripts/attach/faults.yaml)" ]; do
    kill -0 "$run" 2>/dev/null || die "the faults were not injected; see $1.log"
    sleep 0.5
  done
  kill "-$2" "$run"
  wait "$run" || true
}

test_attach() (
  out=$1
  mkdir -p "$out"
  THEIR_KUBECONFIG=$out/kubeconfig
  has docker || install_conda docker docker-cli "to reach the engine"
  (rollcage "$BINARY" image build kind-short scripts/attach/upgrade.yaml)
  trap 'their_kind delete cluster && engine_docker rmi "$THEIRS" >/dev/null' EXIT
  make_their_image "$out"
  make_their_cluster
  describe_theirs >"$out/before"
  is_as_before() { describe_theirs | diff "$out/before" - || die "the cluster is not as it was $1"; }

  (rollcage "$BINARY" run scripts/attach/faults.yaml --attach "$THEIRS" --out "$out/whole")
  is_as_before "after a run"
  stop_run "$out/interrupted" TERM
  is_as_before "after an interruption"
  stop_run "$out/killed" KILL
  ! describe_theirs | diff --brief "$out/before" - >/dev/null || die "a killed run left nothing, so this proves nothing"
  (rollcage "$BINARY" clean)
  is_as_before "after a kill and a clean"
  (rollcage "$BINARY" run scripts/attach/upgrade.yaml --attach "$THEIRS" --out "$out/upgraded")
  ! describe_theirs | grep -v "$THEIRS" | grep rollcage || die "the upgrade left something of Rollcage's"
)
