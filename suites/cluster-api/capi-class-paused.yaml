apiVersion: rollcage/v1
kind: Scenario
name: capi-class-paused
description: >-
  A variable and a flag are changed, and the Cluster is paused for longer than the rollout may stall. It then resumes.
tags: [cluster-api, class, driver]
cluster:
  version: 1.34.3
rollout:
  driver: cluster-api
  clusterApi: {cluster: files/class.yaml}
  to:
    topologyVariables: {policy: privileged}
    apiServerArgs: {event-ttl: 2h}
  stallAfter: 100s
faults:
  - when: {event: machine-created}
    inject:
      pause: {}
expect:
  outcome: halt
  changes: [admission, files/config/etc/kubernetes/pki/admission.yaml]
