apiVersion: rollcage/v1
kind: Scenario
name: capi-managers-killed
description: >-
  cluster-api#4365. The managers are paused, cut off, and then killed between the removal of a member and that of its
  machine.
tags: [cluster-api, reported, driver]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
faults:
  - when: {event: machine-created}
    until: 10s
    inject:
      process: {action: pause}
  - when: {event: member-promoted}
    target: driver
    until: 10s
    inject:
      network: {}
  - when: {event: member-removed}
    inject:
      process: {action: kill}
expect:
  outcome: complete
