# Report: kubeadm#3269.
# Differences: the tool is `replace`, which here replaces the stuck machine, leaves its member, and joins another.
apiVersion: rollcage/v1
kind: Scenario
name: learner-left
description: kubeadm#3269. A joiner's etcd never starts, and its learner blocks every later join.
tags: [reported, unsafe, etcd, config]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
  to: {controlPlanes: 3}
  nodeStartupTimeout: 90s
  disable: [remove-member, quorum-check]
faults:
  - when: {event: machine-created}
    target: new-node
    inject:
      badConfig: {kubeletConfig: {maxPods: -1}}
expect:
  violation: membership
  log: too many learner members in cluster
