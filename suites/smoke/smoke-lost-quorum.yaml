apiVersion: rollcage/v1
kind: Scenario
name: smoke-lost-quorum
description: A careless rollout destroys one of two etcd voters. This must be caught.
tags: [smoke, etcd, unsafe]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  to: {version: 1.34.3}
  disable: [remove-member, quorum-check]
  nodeStartupTimeout: 90s
expect:
  violation: [quorum, availability, membership]
