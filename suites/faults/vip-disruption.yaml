apiVersion: rollcage/v1
kind: Scenario
name: vip-disruption
description: The VIP fails over, flaps, drops traffic, splits and sticks in the course of one upgrade.
tags: [faults, vip]
cluster:
  version: 1.33.4
rollout:
  to: {version: 1.34.3}
faults:
  - when: {event: start}
    inject:
      vip: {mode: flap, count: 3, every: 3s}
  - when: {event: node-drained, nth: 1}
    inject:
      vip: {mode: failover}
  - when: {event: images-pulled, nth: 2}
    inject:
      vip: {mode: blackhole}
    until: 8s
  - when: {event: machine-destroyed, nth: 2}
    inject:
      vip: {mode: split}
    until: 8s
  - when: {event: node-ready, nth: 3}
    target: outgoing-node
    inject:
      vip: {mode: pin}
    until: 15s
expect:
  outcome: complete
