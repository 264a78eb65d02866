apiVersion: rollcage/v1
kind: Scenario
name: node-image
description: The VIP fails over between machines whose image came with no keepalived.
cluster: {version: 1.34.3, controlPlanes: 1, endpoint: vip}
rollout: {force: true}
faults:
  - when: {event: node-ready}
    inject: {vip: {mode: failover}}
expect: {outcome: complete}
