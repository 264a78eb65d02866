# Report: cluster-api#3483.
# Differences: the tool is `replace` and there is one control plane.
apiVersion: rollcage/v1
kind: Scenario
name: corrected-spec-image
description: >-
  cluster-api#3483. A version with no node image stalls the rollout, and the failed machine then blocks the corrected
  spec.
tags: [reported, unsafe, image]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  to: {version: 1.34.99}
  correction: {version: 1.34.3}
  disable: [replace-stuck]
expect:
  violation: recovery
  log: there is no node image for 1.34.99
