apiVersion: rollcage/v1
kind: Scenario
name: machine-trouble
description: Machines are lost, frozen and restarted while the control plane grows.
tags: [faults, machine]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  to: {controlPlanes: 3}
faults:
  - when: {event: learner-added}
    inject:
      machine: {action: destroy}
  - when: {event: images-pulled, nth: 2}
    inject:
      machine: {action: pause}
    until: 5s
  - when: {event: node-ready, nth: 2}
    inject:
      machine: {action: restart}
expect:
  outcome: complete
