# The twin of capi-learner-left.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: capi-learner-left-fixed
description: A later release removes the learner, and the next machine joins.
tags: [cluster-api, reported, fixed, etcd]
cluster:
  version: 1.31.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
  driver: cluster-api
  clusterApi: {version: 1.13.6}
  to: {controlPlanes: 3}
  nodeStartupTimeout: 75s
  stallAfter: 130s
faults:
  - when: {event: machine-created, nth: 2}
    target: new-node
    inject:
      badConfig: {kubeletConfig: {maxPods: -1}}
expect:
  outcome: complete
  log: Etcd member without a corresponding Machine removed
