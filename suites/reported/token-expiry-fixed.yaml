# The twin of token-expiry.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: token-expiry-fixed
description: The token is renewed whenever the API answers, and issued again if it is gone.
tags: [reported, fixed, token, etcd, vip]
cluster:
  version: 1.33.4
  endpoint: lease
  etcdData: 150Mi
rollout:
  to: {version: 1.34.3}
  bootstrapTokenTtl: 20s
  nodeStartupTimeout: 2m
faults:
  - when: {event: learner-added}
    inject:
      etcdLeaderFlap: {mode: stall, count: 8, every: 4s}
  - when: {event: learner-added}
    inject:
      vip: {mode: flap, count: 3, every: 10s}
expect:
  outcome: complete
