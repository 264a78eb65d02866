apiVersion: rollcage/v1
kind: Scenario
name: capi-worker-remediated
description: >-
  A new worker never joins. The cluster's own MachineHealthCheck replaces it, and the old workers stay until then.
tags: [cluster-api, workers]
cluster:
  version: 1.34.3
rollout:
  driver: cluster-api
  clusterApi: {cluster: files/deployments.yaml}
  to:
    kubeletConfig: {maxPods: 70}
  stallAfter: 3m
faults:
  - when: {event: machine-created, nth: 2}
    until: 20s
    inject:
      badConfig: {preKubeadmCommand: exit 1}
expect:
  outcome: complete
