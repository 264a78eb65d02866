apiVersion: rollcage/v1
kind: Scenario
name: careful-script
description: A shell script replaces a control plane with care.
tags: [exec]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: exec
  command: [../../fixtures/tools/careful.sh]
  to: {version: 1.34.3}
