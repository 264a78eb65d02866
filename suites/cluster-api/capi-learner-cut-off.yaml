# The fix for cluster-api#14197 waits 20 seconds for a learner. An etcd that cannot reach its peers exits, and the
# kubelet's back-off then takes it past that.
apiVersion: rollcage/v1
kind: Scenario
name: capi-learner-cut-off
description: A learner that is cut off from its peers for a few seconds is removed, and the rollout never resumes.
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
    until: 20s
    inject:
      network: {port: 2380}
expect:
  violation: recovery
  log: Etcd member without a corresponding Machine removed
