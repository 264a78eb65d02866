apiVersion: rollcage/v1
kind: Scenario
name: capi-in-place
description: >-
  Rollcage's update extension upgrades the worker in place. A lone control plane is replaced, as it has no machine to
  spare.
tags: [cluster-api, workers]
cluster:
  version: 1.33.4
  controlPlanes: 1
  workers: 1
rollout:
  driver: cluster-api
  clusterApi: {inPlace: true}
  to: {version: 1.34.3}
