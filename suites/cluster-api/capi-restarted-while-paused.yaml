# Found by `rollcage sweep --pairs`. docs/findings/machines-stay-paused.md has the cause.
apiVersion: rollcage/v1
kind: Scenario
name: capi-restarted-while-paused
description: The managers restart while the Cluster is paused. Its Machines stay paused when it is resumed, and the rollout hangs.
tags: [cluster-api, unsafe, process]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
  stallAfter: 60s
faults:
  - when: {event: machine-created}
    until: 20s
    inject:
      pause: {}
  - when: {event: learner-added}
    inject:
      process: {action: kill}
expect:
  violation: honest
  # A condition at the end, long after the Cluster was resumed.
  log: "Paused=True Paused: Cluster spec.paused is set to true"
