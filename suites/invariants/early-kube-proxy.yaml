apiVersion: rollcage/v1
kind: Scenario
name: early-kube-proxy
description: Somebody upgrades kube-proxy ahead of the API server.
tags: [invariants, unsafe]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  to: {version: 1.34.3}
workload:
  command: [kubectl, -n, kube-system, set, image, daemonset/kube-proxy, "*=registry.rollcage.test/kube-proxy:v1.34.3"]
expect:
  violation: skew
