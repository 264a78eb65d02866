# Found by `rollcage sweep capi-short`. Upstream leaves every lost machine to a MachineHealthCheck.
apiVersion: rollcage/v1
kind: Scenario
name: capi-joiner-lost
description: A new machine is lost before it joins. Its Machine stays, and the rollout waits for it for good.
tags: [cluster-api, unsafe, machine]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
  stallAfter: 45s
faults:
  - when: {event: machine-created}
    inject:
      machine: {action: destroy}
expect:
  violation: membership
