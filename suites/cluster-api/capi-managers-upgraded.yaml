apiVersion: rollcage/v1
kind: Scenario
name: capi-managers-upgraded
description: The managers are upgraded and no spec changes, so no machine may be replaced.
tags: [cluster-api, driver]
cluster:
  version: 1.34.3
  controlPlanes: 1
  workers: 1
rollout:
  driver: cluster-api
  clusterApi: {version: 1.13.6, upgradeTo: 1.14.2}
