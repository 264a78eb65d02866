apiVersion: rollcage/v1
kind: Scenario
name: process-trouble
description: Programs and the driver are killed, stopped and paused while the control plane grows.
tags: [faults, process]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  to: {controlPlanes: 3}
faults:
  - inject:
      process: {name: kube-scheduler, action: kill}
  - when: {event: machine-created}
    inject:
      process: {action: pause}
    until: 3s
  - when: {event: learner-added}
    inject:
      process: {action: stop}
    until: 5s
  - when: {event: node-ready, nth: 1}
    inject:
      process: {name: kubelet, action: stop}
    until: 5s
  - when: {event: images-pulled, nth: 2}
    inject:
      process: {name: containerd, action: pause}
    until: 3s
  - when: {event: node-ready, nth: 2}
    target: new-node
    inject:
      process: {name: etcd, action: stop}
    until: 5s
expect:
  outcome: complete
