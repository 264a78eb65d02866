apiVersion: rollcage/v1
kind: Scenario
name: workers
description: A worker follows the control plane to a new version, and its drain keeps to a disruption budget.
tags: [rollouts, workers]
cluster:
  version: 1.33.4
  controlPlanes: 1
  workers: 1
rollout:
  to: {version: 1.34.3}
