# Report: kubeadm#2597.
# Differences: later versions, and containerd for CRI-O. No runtime is changed: the set-up writes the annotation that a node on Docker had.
apiVersion: rollcage/v1
kind: Scenario
name: cri-socket-stale
description: kubeadm#2597. The Node still names the socket of its former runtime, so kubeadm cannot pull images.
tags: [reported, unsafe, config, kubeadm-upgrade]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
  setup:
    - [kubectl, annotate, node, cp1, --overwrite, "kubeadm.alpha.kubernetes.io/cri-socket=unix:///var/run/dockershim.sock"]
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
expect:
  violation: recovery
  log: failed to create new CRI runtime service
