# The report behind blind-rollout.yaml fears that a stricter gate would deadlock. This is one way that it could.
apiVersion: rollcage/v1
kind: Scenario
name: gate-repairs-cni
description: The health gate lets a rollout replace a node whose CNI was broken before it began.
tags: [reported, fixed, config]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  force: true
faults:
  - when: {event: before-start}
    target: all-nodes
    inject:
      badConfig:
        file: {path: /etc/cni/net.d/10-rollcage.conflist, content: "{"}
expect:
  outcome: complete
  log: invalid cni config
