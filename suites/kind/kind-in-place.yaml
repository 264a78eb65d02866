apiVersion: rollcage/v1
kind: Scenario
name: kind-in-place
description: Three control planes and two workers go to 1.34 in place, and etcd to 3.6, while a VIP fails over.
tags: [kind, kubeadm-upgrade, etcd, vip]
cluster:
  provider: kind
  version: 1.33.4
  etcd: 3.5.36
  kindConfig: ../../kind-configs/ha-with-workers.yaml
  endpoint: vip
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3, etcd: 3.6.17}
faults:
  - when: {event: node-drained}
    inject:
      vip: {mode: failover}
expect:
  outcome: complete
  # kubeadm restarts etcd under an API server that goes on taking requests: kubeadm#2991.
  maxOutage: 15s
