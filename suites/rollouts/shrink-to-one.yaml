apiVersion: rollcage/v1
kind: Scenario
name: shrink-to-one
description: Five control planes become one.
tags: [rollouts, size]
cluster:
  version: 1.34.3
  controlPlanes: 5
rollout:
  to: {controlPlanes: 1}
