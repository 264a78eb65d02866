apiVersion: rollcage/v1
kind: Scenario
name: smoke-upgrade
description: One control plane is upgraded through a slow registry and a VIP failover. This must pass.
tags: [smoke, image, vip]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  to: {version: 1.34.3}
faults:
  - when: {event: machine-created}
    inject:
      imagePull: {image: etcd, error: slow, delay: 2s}
  - when: {event: node-drained}
    inject:
      vip: {mode: failover}
expect:
  outcome: complete
