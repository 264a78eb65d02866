apiVersion: rollcage/v1
kind: Scenario
name: healed-while-paused
description: A fault on the scheduler runs out while another fault has paused its machine. It is healed once the machine runs again.
tags: [faults, process, machine]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  force: true
faults:
  - when: {event: start}
    target: cp1
    until: 20s
    inject:
      process: {name: kube-scheduler, action: pause}
  - when: {event: machine-created}
    target: cp1
    until: 30s
    inject:
      machine: {action: pause}
