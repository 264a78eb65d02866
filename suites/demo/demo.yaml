apiVersion: rollcage/v1
kind: Scenario
name: demo
description: A leader flap and a VIP failover are ridden out; a missing image halts the upgrade until it is healed.
tags: [demo, etcd, vip, image]
cluster:
  version: 1.33.4
  controlPlanes: 3
rollout:
  to: {version: 1.34.3}
faults:
  - when: {event: learner-added}
    inject:
      etcdLeaderFlap: {mode: stall, count: 2, every: 6s}
  - when: {event: node-drained}
    inject:
      vip: {mode: failover}
  - when: {event: member-removed}
    target: new-nodes
    inject:
      imagePull: {image: kube-apiserver, error: not-found}
expect:
  outcome: halt
