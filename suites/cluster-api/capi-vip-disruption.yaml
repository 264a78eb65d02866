apiVersion: rollcage/v1
kind: Scenario
name: capi-vip-disruption
description: The VIP drops traffic or fails over at each event of a rollout.
tags: [cluster-api, vip]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
faults:
  - when: {event: machine-created}
    until: 4s
    inject:
      vip: {mode: blackhole}
  - when: {event: images-pulled}
    until: 4s
    inject:
      vip: {mode: blackhole}
  - when: {event: learner-added}
    until: 4s
    inject:
      vip: {mode: blackhole}
  - when: {event: member-promoted}
    until: 4s
    inject:
      vip: {mode: blackhole}
  - when: {event: node-registered}
    until: 4s
    inject:
      vip: {mode: blackhole}
  - when: {event: node-ready}
    inject:
      vip: {mode: failover}
  - when: {event: node-drained}
    inject:
      vip: {mode: failover}
  - when: {event: member-removed}
    until: 4s
    inject:
      vip: {mode: blackhole}
  - when: {event: machine-destroyed}
    until: 4s
    inject:
      vip: {mode: blackhole}
expect:
  outcome: complete
