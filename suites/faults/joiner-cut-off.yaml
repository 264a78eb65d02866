apiVersion: rollcage/v1
kind: Scenario
name: joiner-cut-off
description: A joining machine is cut off, and the one that serves goes on serving.
tags: [faults, network]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  to: {version: 1.34.3}
faults:
  - when: {event: images-pulled}
    until: 15s
    inject:
      network: {}
expect:
  outcome: complete
