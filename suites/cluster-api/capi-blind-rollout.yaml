# Report: Cluster API, still open. A whole control plane was replaced although only its static pods came up.
# Differences: there is one control plane. Its Machine is deleted, and then only the disruption budget of Rollcage's own
# webhook holds up the drain.
apiVersion: rollcage/v1
kind: Scenario
name: capi-blind-rollout
description: Cluster API's health gate. A healthy control plane is retired for one that cannot pull the CNI image.
tags: [cluster-api, reported, unsafe, image]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  to:
    apiServerArgs: {event-ttl: 2h}
  stallAfter: 90s
faults:
  - when: {event: start}
    inject:
      imagePull: {image: cni, error: not-found}
expect:
  violation: blast-radius
  log: ["cni plugin not initialized", "registry.rollcage.test/cni:1: not found"]
