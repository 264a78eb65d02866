apiVersion: rollcage/v1
kind: Scenario
name: capi-self-hosted
description: The managers run in the cluster that they upgrade, and their own node is drained under them.
tags: [cluster-api, self-hosted]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: cluster-api
  clusterApi: {management: self-hosted}
  to: {version: 1.34.3}
