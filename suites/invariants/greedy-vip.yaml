apiVersion: rollcage/v1
kind: Scenario
name: greedy-vip
description: A VIP agent takes the address without asking, so every machine holds it.
tags: [invariants, unsafe, vip]
cluster:
  version: 1.34.3
  controlPlanes: 1
  endpoint: lease
  endpointManifest: files/greedy-agent.yaml
rollout:
  to: {controlPlanes: 3}
expect:
  violation: one-vip
