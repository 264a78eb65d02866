apiVersion: rollcage/v1
kind: Scenario
name: capi-chained
description: One edit of the topology takes a cluster through two minors. The controllers plan the steps.
tags: [cluster-api, class]
cluster:
  version: 1.32.3
rollout:
  driver: cluster-api
  clusterApi: {cluster: files/class.yaml}
  via: [1.33.4]
  to: {version: 1.34.3}
