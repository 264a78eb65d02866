# The twin of blind-rollout.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: blind-rollout-fixed
description: The health gate keeps the old control plane while the new one cannot pull the CNI image.
tags: [reported, fixed, image]
cluster:
  version: 1.34.3
  controlPlanes: 1
  workers: 1
rollout:
  to:
    apiServerArgs: {event-ttl: 2h}
  nodeStartupTimeout: 90s
faults:
  - inject:
      imagePull: {image: cni, error: not-found}
expect:
  outcome: halt
  log: ["cni plugin not initialized", "registry.rollcage.test/cni:1: not found"]
