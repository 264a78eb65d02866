apiVersion: rollcage/v1
kind: Scenario
name: capi-on-kind
description: The managers run in a kind cluster, as in the quick start.
tags: [cluster-api, kind]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: cluster-api
  clusterApi: {management: kind}
  to: {version: 1.34.3}
