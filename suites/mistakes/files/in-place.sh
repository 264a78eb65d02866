#!/bin/bash
# Upgrades each machine in place, in the order of kubeadm's manual. Like the manual, it does not wait for kube-proxy.
set -euo pipefail

machine() { "$ROLLCAGE" machine "$@" </dev/null; }
# A new kubelet may restart the only API server.
await() { until kubectl wait "$@" --timeout 120s; do sleep 1; done; }

hashes() { kubectl get --raw "$1" | grep -o 'config.hash":"[0-9a-f]*' | sort -u; }
# The mirror of a static pod that is about to be replaced still says Ready.
runs_its_static_pods() {
  local wanted
  wanted=$(hashes "/api/v1/nodes/$1/proxy/pods") &&
    [ "$wanted" = "$(hashes "/api/v1/pods?fieldSelector=spec.nodeName=$1")" ] && kubectl get --raw /readyz >/dev/null
}

step="apply --yes --etcd-upgrade=false v$ROLLCAGE_TO_VERSION"
for role in "" --workers; do
  mapfile -t nodes < <(machine list $role)
  for node in "${nodes[@]}"; do
    machine install "$node" kubeadm
    machine exec "$node" -- sh -c "kubeadm upgrade $step ${KUBEADM_ARGS:-}"
    step="node --etcd-upgrade=false"
    # A lone node's pods have nowhere to go.
    [ ${#nodes[@]} = 1 ] || kubectl drain "$node" --ignore-daemonsets --delete-emptydir-data --timeout 120s
    machine install "$node" kubelet kubectl
    machine exec "$node" -- systemctl restart kubelet
    [ ${#nodes[@]} = 1 ] || kubectl uncordon "$node"
    await "node/$node" --for "jsonpath={.status.nodeInfo.kubeletVersion}=v$ROLLCAGE_TO_VERSION"
    await "node/$node" --for condition=Ready
    until [ -n "$role" ] || runs_its_static_pods "$node"; do sleep 1; done
  done
done
