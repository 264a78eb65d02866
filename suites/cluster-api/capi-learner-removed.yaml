# Report: cluster-api#14197.
# Differences: a feature gate makes the Node register before etcd starts, as it does up to 1.30, and two faults settle
# the race. The controller sends the removal through a Node that it picks at random, so the first fault turns off port
# forwarding on the new one. The second delays etcd.
apiVersion: rollcage/v1
kind: Scenario
name: capi-learner-removed
description: cluster-api#14197. A learner that has no name yet is taken for an orphan, and the join fails.
tags: [cluster-api, reported, unsafe, etcd]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
  kubeadmFeatureGates: {ControlPlaneKubeletLocalMode: false}
rollout:
  driver: cluster-api
  clusterApi: {version: 1.13.6}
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
  violation: recovery
  log: Etcd member without a corresponding Machine removed
