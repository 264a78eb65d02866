# Report: cluster-api#5477.
# Differences: the token lasts 20 seconds and not 15 minutes, the VIP is held by Rollcage's lease agent and not by
# kube-vip, and the tool is `replace`, which here never tries to renew.
apiVersion: rollcage/v1
kind: Scenario
name: token-expiry
description: >-
  cluster-api#5477. A bootstrap token runs out while etcd's leader and the VIP keep moving, and leaves a voter with no
  Node.
tags: [reported, unsafe, token, etcd, vip]
cluster:
  version: 1.33.4
  endpoint: lease
  etcdData: 150Mi
rollout:
  to: {version: 1.34.3}
  bootstrapTokenTtl: 20s
  nodeStartupTimeout: 2m
  disable: [renew-token, replace-stuck, remove-member]
faults:
  - when: {event: learner-added}
    inject:
      etcdLeaderFlap: {mode: stall, count: 8, every: 4s}
  - when: {event: learner-added}
    inject:
      vip: {mode: flap, count: 3, every: 10s}
expect:
  violation: membership
  # A healthy kubelet may be refused once, so kubeadm must also have given up on it.
  log: ["cannot create certificate signing request: Unauthorized", "error execution phase kubelet-wait-bootstrap"]
