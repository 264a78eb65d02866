# The fix for cluster-api#14197 waits 20 seconds for a learner, where kubeadm waits two minutes. The network comes back the
# moment that the controller has removed it.
apiVersion: rollcage/v1
kind: Scenario
name: capi-learner-cut-off
description: A learner that is cut off from its peers for 20 seconds is removed, and the rollout never resumes.
tags: [cluster-api, found, unsafe, etcd]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
  kubeadmFeatureGates: {ControlPlaneKubeletLocalMode: false}
rollout:
  driver: cluster-api
  force: true
  stallAfter: 60s
faults:
  - when: {event: images-pulled}
    until: {event: member-removed}
    inject:
      network: {port: 2380}
expect:
  violation: recovery
  log: Etcd member without a corresponding Machine removed
