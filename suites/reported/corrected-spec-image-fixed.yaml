# The twin of corrected-spec-image.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: corrected-spec-image-fixed
description: The failed machine is replaced by one with the corrected version.
tags: [reported, fixed, image]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  to: {version: 1.34.99}
  correction: {version: 1.34.3}
expect:
  outcome: halt
  log: there is no node image for 1.34.99
