apiVersion: rollcage/v1
kind: Scenario
name: forced
description: A machine is replaced although nothing has changed.
tags: [rollouts]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  force: true
