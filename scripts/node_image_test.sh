# shellcheck shell=bash
# Part of ./dev: runs on a node image that is laid out as kindest/node is, and that must be pulled.

KIND_MODULE=sigs.k8s.io/kind@v0.33.0
KINDS_PACKAGES=systemd,conntrack,iptables,nftables,iproute2,ethtool,kmod,libseccomp2,pigz,ca-certificates,curl,jq,procps

# make_kinds_node_image NAME: Debian 13 with kind's own files. The programs are Rollcage's builds, in kind's places.
make_kinds_node_image() (
  has docker || install_conda docker docker-cli "to make a node image"
  install_packages "to make a node image" jq
  setup_go "to fetch kind's files"
  (rollcage "$BINARY" image build --version 1.34.3)
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  kubernetes=$(cached kubernetes-1.34.3)
  cp -r --no-preserve=mode "$(cd "$work" && go mod download -json "$KIND_MODULE" | jq --raw-output .Dir)/images/base/files" "$work/root"
  chmod +x "$work"/root/{usr/local,kind}/bin/*
  mkdir -p "$work"/root/{usr/local/sbin,opt/cni/bin}
  unpack_into "$work/root/usr/local/sbin" ./usr/sbin/runc
  unpack_into "$work/root/opt/cni/bin" ./usr/lib/cni/{host-local,loopback,ptp,portmap}
  for layer in "$(cached 'containerd-.*')/containerd.tar" "$(cached 'crictl-.*')/crictl.tar" "$kubernetes/node.tar"; do
    tar --extract --file "$layer" --directory "$work/root"
  done
  for program in kube-{apiserver,controller-manager,scheduler}; do
    cp "$(cached pod)/root.tar" "$work/pod.tar"
    tar --concatenate --file "$work/pod.tar" "$kubernetes/$program.tar"
    engine_docker import "$work/pod.tar" "registry.k8s.io/$program:v1.34.3" >/dev/null
    engine_docker save "registry.k8s.io/$program:v1.34.3" >"$work/root/kind/$program.tar"
    engine_docker image rm "registry.k8s.io/$program:v1.34.3" >/dev/null
  done

  as_root mmdebstrap --quiet --variant=minbase --dpkgopt=force-unsafe-io --include="$KINDS_PACKAGES" trixie - |
    engine_docker import - "$1" >/dev/null
  container=$(engine_docker create --privileged --network none "$1" sh -ec "$(cat "$ROOT/scripts/node-image/finish.sh")")
  engine_docker cp --quiet "$work/root/." "$container:/"
  engine_docker start --attach "$container"
  engine_docker commit --change 'ENTRYPOINT ["/usr/local/bin/entrypoint", "/sbin/init"]' --change 'CMD []' \
    --change 'ENV container=docker' --change 'STOPSIGNAL SIGRTMIN+3' "$container" "$1" >/dev/null
  engine_docker rm "$container" >/dev/null
)

# unpack_into FOLDER FILE…: from a machine's root.
unpack_into() {
  tar --extract --file "$(cached machine)/root.tar" --directory "$1" --transform 's|.*/||' "${@:2}"
}

# test_node_image OUT
test_node_image() (
  out=$1 image=$TEST_REGISTRY/node:v1.34.3
  make_kinds_node_image "$image"
  work=$(mktemp -d)
  serve_registry "$work" at_engine &
  registry=$!
  trap 'kill "$registry"; rm -r "$work"; engine_docker image rm --force "$image" >/dev/null' EXIT
  (at_engine curl -fs --retry 30 --retry-connrefused --retry-delay 1 --output /dev/null "http://$TEST_REGISTRY/v2/")
  engine_docker push --quiet "$image"
  engine_docker image rm "$image" >/dev/null

  (rollcage "$BINARY" run scripts/node-image/failover.yaml --set "cluster.nodeImage=$image" --out "$out") 2>&1 | tee "$work/log"
  grep -qF "pulling $image" "$work/log" || die "the node image was not pulled"
)
