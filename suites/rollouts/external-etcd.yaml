apiVersion: rollcage/v1
kind: Scenario
name: external-etcd
description: A control plane is upgraded beside an etcd of three machines, whose leader stalls.
tags: [rollouts, etcd]
cluster:
  version: 1.33.4
  controlPlanes: 1
  externalEtcd: 3
rollout:
  to: {version: 1.34.3}
faults:
  - when: {event: node-ready}
    inject:
      etcdLeaderFlap: {mode: stall}
expect:
  outcome: complete
