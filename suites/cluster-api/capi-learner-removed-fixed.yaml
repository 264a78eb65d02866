# The twin of capi-learner-removed.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: capi-learner-removed-fixed
description: A later release gives the learner 20 seconds to start.
tags: [cluster-api, reported, fixed, etcd]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
  kubeadmFeatureGates: {ControlPlaneKubeletLocalMode: false}
rollout:
  driver: cluster-api
  clusterApi: {version: 1.14.2}
  force: true
  stallAfter: 60s
faults:
  - when: {event: images-pulled}
    target: new-node
    until: 35s
    inject:
      badConfig: {kubeletConfig: {enableDebuggingHandlers: false}}
  - when: {event: node-registered}
    until: 4s
    inject:
      process: {name: containerd, action: pause}
expect:
  outcome: complete
  log: (Name not yet assigned) without corresponding Machines, potential match
