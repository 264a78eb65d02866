# The twin of token-expiry.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: token-expiry-fixed
description: The token is renewed whenever the API answers, and issued again if it is gone.
tags: [reported, fixed, token, etcd, vip]
cluster:
  version: 1.33.4
  controlPlanes: 1
  endpoint: lease
  etcdData: 50Mi
rollout:
  to: {version: 1.34.3}
  bootstrapTokenTtl: 40s
  nodeStartupTimeout: 2m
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
  outcome: complete
