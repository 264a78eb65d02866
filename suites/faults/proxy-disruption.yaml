apiVersion: rollcage/v1
kind: Scenario
name: proxy-disruption
description: The load balancer drops its backends and its traffic while the control plane grows.
tags: [faults, vip, proxy]
cluster:
  version: 1.34.3
  controlPlanes: 1
  endpoint: proxy
rollout:
  to: {controlPlanes: 3}
faults:
  - when: {event: images-pulled, nth: 1}
    inject:
      vip: {mode: blackhole}
    until: 6s
  - when: {event: machine-created, nth: 2}
    inject:
      vip: {mode: flap, count: 2, every: 2s}
  - when: {event: member-promoted, nth: 2}
    inject:
      vip: {mode: failover}
expect:
  outcome: complete
