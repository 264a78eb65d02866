apiVersion: rollcage/v1
kind: Scenario
name: etcd-leader-flap
description: The etcd leader is moved, stalled, cut off and killed in the course of one upgrade.
tags: [faults, etcd]
cluster:
  version: 1.33.4
rollout:
  to: {version: 1.34.3}
faults:
  - when: {event: start}
    inject:
      etcdLeaderFlap: {mode: transfer, count: 3, every: 2s}
  - when: {event: node-ready, nth: 1}
    inject:
      etcdLeaderFlap: {mode: stall}
  - when: {event: images-pulled, nth: 2}
    inject:
      etcdLeaderFlap: {mode: isolate}
  - when: {event: machine-created, nth: 3}
    target: outgoing-node
    inject:
      etcdLeaderFlap: {mode: kill}
expect:
  outcome: complete
