# Report: cluster-api#5477.
# Differences: the token lasts 40 seconds and not 15 minutes, the VIP is held by Rollcage's lease agent and not by
# kube-vip, and the tool is `replace`, which here never tries to renew. There is one control plane, because with only
# two voters each flap stops the API. The API can answer between two flaps, so the new kubelet is held back for as long
# as the token lasts. Without the faults, the machine joins before the token runs out.
apiVersion: rollcage/v1
kind: Scenario
name: token-expiry
description: >-
  cluster-api#5477. A bootstrap token runs out while etcd's leader and the VIP keep moving, and leaves a voter with no
  Node.
tags: [reported, unsafe, token, etcd, vip]
cluster:
  version: 1.33.4
  controlPlanes: 1
  endpoint: lease
  etcdData: 50Mi
rollout:
  to: {version: 1.34.3}
  bootstrapTokenTtl: 40s
  nodeStartupTimeout: 2m
  disable: [renew-token, replace-stuck, remove-member]
faults:
  - when: {event: member-promoted}
    inject:
      etcdLeaderFlap: {mode: isolate, count: 9, every: 6s}
  - when: {event: member-promoted}
    inject:
      vip: {mode: failover}
  - when: {event: member-promoted}
    until: 40s
    inject:
      process: {name: kubelet, action: pause}
expect:
  violation: membership
  # A healthy kubelet may be refused once, so kubeadm must also have given up on it.
  log: ["cannot create certificate signing request: Unauthorized", "error execution phase kubelet-wait-bootstrap"]
