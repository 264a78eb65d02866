apiVersion: rollcage/v1
kind: Scenario
name: capi-paused
description: >-
  The Cluster is paused for a minute as a machine joins. Nothing changes meanwhile, and the rollout goes on.
tags: [cluster-api, driver]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
faults:
  - when: {event: machine-created}
    until: 1m
    inject:
      pause: {}
expect:
  outcome: complete
