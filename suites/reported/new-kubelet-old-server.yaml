# Report: kubernetes#127316.
# Differences: the pod network is a DaemonSet, so here the Node does not become Ready either.
apiVersion: rollcage/v1
kind: Scenario
name: new-kubelet-old-server
description: kubernetes#127316. A 1.31 kubelet talks to a 1.30 API server, and starts no ordinary pod.
tags: [reported, unsafe, skew]
cluster:
  version: 1.30.3
  controlPlanes: 1
rollout:
  to:
    version: 1.31.4
  # A 1.31 kubelet makes its mirror pods up to 90 s after it has registered.
  nodeStartupTimeout: 150s
  disable: [replace-stuck]
expect:
  violation: recovery
  log: [CreateContainerConfigError, services have not yet been read at least once]
