# Report: kubeadm#2991.
# Differences: only etcd is upgraded, so that no API server restarts.
apiVersion: rollcage/v1
kind: Scenario
name: etcd-restart-stall
description: kubeadm#2991. Requests stall while kubeadm restarts etcd under a running API server.
tags: [reported, unsafe, etcd, kubeadm-upgrade]
cluster:
  version: 1.34.3
  etcd: 3.5.16
rollout:
  driver: kubeadm-upgrade
  to: {etcd: 3.5.36}
expect:
  maxOutage: 1s
  violation: availability
