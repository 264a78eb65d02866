apiVersion: rollcage/v1
kind: Scenario
name: grow-to-five
description: Three control planes become five.
tags: [rollouts, size]
cluster:
  version: 1.34.3
  controlPlanes: 3
rollout:
  to: {controlPlanes: 5}
