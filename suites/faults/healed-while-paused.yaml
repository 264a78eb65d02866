apiVersion: rollcage/v1
kind: Scenario
name: healed-while-paused
description: A fault on the scheduler runs out while its machine is paused, and is healed afterwards. One that is due with the pause comes first.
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
  - when: {event: machine-created}
    target: cp1
    inject:
      process: {name: kube-controller-manager, action: kill}
