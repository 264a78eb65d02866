apiVersion: rollcage/v1
kind: Scenario
name: image-pull
description: Pulls that are slow, unavailable or denied for a while are ridden out; an image that stays missing halts.
tags: [faults, image]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  to: {version: 1.34.3}
  nodeStartupTimeout: 90s
faults:
  - when: {event: machine-created}
    inject:
      imagePull: {image: etcd, error: slow, delay: 2s}
  - when: {event: machine-created}
    target: new-node
    inject:
      imagePull: {image: kube-apiserver, error: unavailable}
    until: 4s
  - when: {event: machine-created}
    target: new-node
    inject:
      imagePull: {image: kube-scheduler, error: denied}
    until: 4s
  - when: {event: start}
    inject:
      imagePull: {image: cni, error: not-found}
expect:
  outcome: halt
