apiVersion: rollcage/v1
kind: Scenario
name: member-left-behind
description: Without `remove-member`, a retired machine's vote stays in etcd. This must be caught.
tags: [rollouts, etcd, unsafe]
cluster:
  version: 1.33.4
rollout:
  to: {controlPlanes: 1}
  disable: [remove-member]
  nodeStartupTimeout: 20s
expect:
  violation: membership
