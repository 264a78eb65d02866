apiVersion: rollcage/v1
kind: Scenario
name: capi-workers
description: A MachineDeployment is upgraded once the control plane is, and the managers keep to a request rate.
tags: [cluster-api, workers]
cluster:
  version: 1.33.4
  controlPlanes: 1
  workers: 1
rollout:
  driver: cluster-api
  to: {version: 1.34.3}
expect:
  maxManagerRequests: {management: 50, workload: 20}
