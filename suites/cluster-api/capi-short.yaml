apiVersion: rollcage/v1
kind: Scenario
name: capi-short
description: The stock controllers upgrade one control plane.
tags: [cluster-api]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: cluster-api
  to: {version: 1.34.3}
