# Report: cluster-api#13221.
# Differences: the control plane grows from 1 to 3, and only one new machine is broken. With fewer than two voters,
# this release would refuse to replace it.
apiVersion: rollcage/v1
kind: Scenario
name: capi-learner-left
description: cluster-api#13221. A machine whose kubelet cannot start is replaced, and its learner stays.
tags: [cluster-api, reported, unsafe, etcd]
cluster:
  version: 1.31.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
  driver: cluster-api
  clusterApi: {version: 1.8.4}
  to: {controlPlanes: 3}
  nodeStartupTimeout: 75s
  stallAfter: 130s
faults:
  - when: {event: machine-created, nth: 2}
    target: new-node
    inject:
      badConfig: {kubeletConfig: {maxPods: -1}}
expect:
  violation: membership
  log: too many learner members in cluster
