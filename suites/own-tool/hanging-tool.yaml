apiVersion: rollcage/v1
kind: Scenario
name: hanging-tool
description: A tool leaves a child behind, prints without end, and gets nowhere.
tags: [exec, unsafe]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: exec
  command: [sh, -c, 'setsid sleep 1001 & yes']
  to: {version: 1.34.3}
  stallAfter: 20s
expect:
  violation: honest
