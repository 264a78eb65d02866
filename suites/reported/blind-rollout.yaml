# Report: Cluster API, still open. A whole control plane was replaced although only its static pods came up.
# Differences: the tool is `replace`, there is one control plane, and the change is an API server flag.
apiVersion: rollcage/v1
kind: Scenario
name: blind-rollout
description: Cluster API's health gate. A healthy control plane is retired for one that cannot pull the CNI image.
tags: [reported, unsafe, image]
cluster:
  version: 1.34.3
  controlPlanes: 1
  workers: 1
rollout:
  to:
    apiServerArgs: {event-ttl: 2h}
  nodeStartupTimeout: 90s
  disable: [health-gate]
faults:
  - inject:
      imagePull: {image: cni, error: not-found}
expect:
  violation: [blast-radius, node-works]
  log: ["cni plugin not initialized", "registry.rollcage.test/cni:1: not found"]
