apiVersion: rollcage/v1
kind: Scenario
name: capi-etcd-leader-flap
description: The etcd leader is moved, stalled, killed or cut off at each event of an upgrade.
tags: [cluster-api, etcd]
cluster:
  version: 1.33.4
rollout:
  driver: cluster-api
  to: {version: 1.34.3}
faults:
  - when: {event: machine-created}
    inject:
      etcdLeaderFlap: {mode: kill}
  - when: {event: member-promoted}
    inject:
      etcdLeaderFlap: {mode: transfer}
  - when: {event: node-drained}
    inject:
      etcdLeaderFlap: {mode: stall}
  - when: {event: machine-destroyed}
    inject:
      etcdLeaderFlap: {mode: isolate}
  - when: {event: learner-added, nth: 2}
    inject:
      etcdLeaderFlap: {mode: stall}
  - when: {event: node-ready, nth: 2}
    inject:
      etcdLeaderFlap: {mode: transfer}
  - when: {event: member-removed, nth: 2}
    inject:
      etcdLeaderFlap: {mode: stall}
  - when: {event: images-pulled, nth: 3}
    inject:
      etcdLeaderFlap: {mode: isolate}
  - when: {event: node-registered, nth: 3}
    inject:
      etcdLeaderFlap: {mode: transfer, count: 3, every: 2s}
expect:
  outcome: complete
