apiVersion: rollcage/v1
kind: Scenario
name: capi-passing-trouble
description: Pulls fail and configs are bad for a while, all through a rollout.
tags: [cluster-api, image, config]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
faults:
  - when: {event: machine-created}
    until: {event: learner-added}
    inject:
      imagePull: {image: etcd, error: slow}
  - when: {event: machine-created}
    target: new-node
    until: {event: learner-added}
    inject:
      badConfig: {kubeletConfig: {maxPods: -1}}
  - when: {event: learner-added}
    target: new-node
    until: 15s
    inject:
      badConfig: {apiServerArgs: {no-such-flag: "true"}}
  - when: {event: member-promoted}
    target: new-node
    until: {event: node-ready}
    inject:
      imagePull: {image: cni, error: slow}
  - when: {event: node-registered}
    target: new-node
    until: 45s
    inject:
      imagePull: {image: helper, error: not-found}
  - when: {event: node-drained}
    target: outgoing-node
    until: 10s
    inject:
      badConfig: {kubeletConfig: {maxPods: -1}}
  - when: {event: member-removed}
    target: outgoing-node
    until: 5s
    inject:
      badConfig: {apiServerArgs: {no-such-flag: "true"}}
expect:
  outcome: complete
