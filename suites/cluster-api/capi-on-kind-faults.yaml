apiVersion: rollcage/v1
kind: Scenario
name: capi-on-kind-faults
description: The managers' pods are cut off from the cluster, and then killed, so that new ones must win their leases.
tags: [cluster-api, kind, driver]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  clusterApi: {management: kind}
  force: true
faults:
  - when: {event: machine-created}
    target: driver
    until: 15s
    inject:
      network: {}
  - when: {event: member-removed}
    inject:
      process: {action: kill}
expect:
  outcome: complete
