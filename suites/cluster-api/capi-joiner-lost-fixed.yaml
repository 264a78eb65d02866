# The twin of capi-joiner-lost.yaml.
apiVersion: rollcage/v1
kind: Scenario
name: capi-joiner-lost-fixed
description: A MachineHealthCheck replaces the machine that was lost before it joined.
tags: [cluster-api, fixed, machine]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
  nodeStartupTimeout: 75s
  stallAfter: 120s
faults:
  - when: {event: machine-created}
    inject:
      machine: {action: destroy}
expect:
  outcome: complete
