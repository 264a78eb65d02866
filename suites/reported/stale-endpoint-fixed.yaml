# The twin of stale-endpoint.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: stale-endpoint-fixed
description: Each member and Node is removed with its machine, so its address can be used again.
tags: [reported, fixed, etcd]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  reuseAddresses: true
rollout:
  to: {version: 1.34.3}
  nodeStartupTimeout: 90s
expect:
  outcome: complete
