# The twin of blind-rollout-kube-proxy.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: blind-rollout-kube-proxy-fixed
description: The health gate keeps the old control plane while the new one has no kube-proxy.
tags: [reported, fixed, image]
cluster:
  version: 1.34.3
  controlPlanes: 1
  workers: 1
rollout:
  to:
    apiServerArgs: {event-ttl: 2h}
  nodeStartupTimeout: 90s
faults:
  - inject:
      imagePull: {image: kube-proxy, error: not-found}
expect:
  outcome: halt
  log: "registry.rollcage.test/kube-proxy:v1.34.3: not found"
