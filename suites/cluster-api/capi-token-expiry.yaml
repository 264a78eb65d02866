# Report: cluster-api#5477.
# Differences: the token lasts 40 seconds and not 15 minutes, there is one control plane, the VIP drops traffic, and the
# new kubelet is held back meanwhile. The API servers must stay up: when they do not, nothing removes the expired token,
# and the controller renews it afterwards.
apiVersion: rollcage/v1
kind: Scenario
name: capi-token-expiry
description: cluster-api#5477. A bootstrap token runs out while etcd's leader moves and the VIP is dead.
tags: [cluster-api, reported, unsafe, token]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: cluster-api
  to: {version: 1.34.3}
  bootstrapTokenTtl: 40s
  stallAfter: 100s
faults:
  - when: {event: member-promoted}
    inject:
      etcdLeaderFlap: {mode: transfer, count: 8, every: 6s}
  - when: {event: member-promoted}
    until: 50s
    inject:
      vip: {mode: blackhole}
  - when: {event: member-promoted}
    until: 50s
    inject:
      process: {name: kubelet, action: pause}
expect:
  violation: membership
  log: ["token secret in order to refresh it: secrets", "certificate signing request: Unauthorized"]
