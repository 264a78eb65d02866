# The report behind blind-rollout.yaml fears that a stricter gate would deadlock. This is one way that it could.
apiVersion: rollcage/v1
kind: Scenario
name: gate-slow-node
description: The health gate waits for a node whose CNI is merely slow, and does not halt.
tags: [reported, fixed, image]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  force: true
faults:
  - inject:
      imagePull: {image: cni, error: slow, delay: 20s}
expect:
  outcome: complete
