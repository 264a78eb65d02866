apiVersion: rollcage/v1
kind: Scenario
name: capi-class
description: An edit of a Cluster's topology upgrades it. Its class has a variable, patches and failure domains.
tags: [cluster-api, class]
cluster:
  version: 1.33.4
rollout:
  driver: cluster-api
  clusterApi: {cluster: files/class.yaml}
  to: {version: 1.34.3}
