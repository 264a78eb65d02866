apiVersion: rollcage/v1
kind: Scenario
name: blackhole-at-promotion
description: The VIP drops every packet just as a second voter is promoted. No write can show that it votes, but it does.
tags: [faults, etcd, vip]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  force: true
faults:
  - when: {event: member-promoted}
    until: 10s
    inject:
      vip: {mode: blackhole}
