# From Kubernetes 1.31 the controller has a new kubelet register through its own API server, after etcd has joined.
apiVersion: rollcage/v1
kind: Scenario
name: capi-bad-config
description: The new machine's API server has an unknown flag, which leaves an etcd voter with no Node.
tags: [cluster-api, found, unsafe, config]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
  stallAfter: 60s
faults:
  - when: {event: start}
    inject:
      badConfig: {apiServerArgs: {no-such-flag: "true"}}
expect:
  violation: membership
  log: "unknown flag: --no-such-flag"
