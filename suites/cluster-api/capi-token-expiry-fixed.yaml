# The twin of capi-token-expiry.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: capi-token-expiry-fixed
description: A token that outlasts the trouble lets the machine join.
tags: [cluster-api, reported, fixed, token]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: cluster-api
  to: {version: 1.34.3}
  bootstrapTokenTtl: 15m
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
  outcome: complete
