apiVersion: rollcage/v1
kind: Scenario
name: two-voters
description: etcd's leader stalls while a lone control plane is replaced. The other voter cannot elect a new one.
tags: [faults, etcd]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  force: true
faults:
  - when: {event: node-drained}
    inject:
      etcdLeaderFlap: {mode: stall, count: 2}
