apiVersion: rollcage/v1
kind: Scenario
name: slow-disk
description: The etcd leader's disk turns slow, which costs it the lead, and later a machine's packets come late.
tags: [faults, etcd, disk, network]
cluster:
  version: 1.33.4
  etcdStorage: disk
rollout:
  to: {version: 1.34.3}
faults:
  - when: {event: machine-created}
    until: 15s
    inject:
      disk: {mode: slow, delay: 3s}
  - when: {event: node-drained, nth: 2}
    target: etcd-follower
    until: 15s
    inject:
      network: {delay: 200ms, jitter: 50ms}
expect:
  outcome: complete
