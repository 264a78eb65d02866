# The twin of new-kubelet-old-server.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: new-kubelet-old-server-fixed
description: With ControlPlaneKubeletLocalMode, the kubelet talks to its own API server.
tags: [reported, fixed, skew]
cluster:
  version: 1.30.3
  controlPlanes: 1
rollout:
  to:
    version: 1.31.4
    kubeadmFeatureGates: {ControlPlaneKubeletLocalMode: true}
  # A 1.31 kubelet makes its mirror pods up to 90 s after it has registered.
  nodeStartupTimeout: 150s
  disable: [replace-stuck]
expect:
  outcome: complete
