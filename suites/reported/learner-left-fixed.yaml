# The twin of learner-left.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: learner-left-fixed
description: The learner is removed with its machine, and the next join succeeds.
tags: [reported, fixed, etcd, config]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
  to: {controlPlanes: 3}
  nodeStartupTimeout: 90s
faults:
  - when: {event: machine-created}
    target: new-node
    inject:
      badConfig: {kubeletConfig: {maxPods: -1}}
expect:
  outcome: complete
