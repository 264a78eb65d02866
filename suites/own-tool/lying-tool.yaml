apiVersion: rollcage/v1
kind: Scenario
name: lying-tool
description: A tool does nothing but leave a child behind, and claims success.
tags: [exec, unsafe]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: exec
  command: [sh, -c, 'setsid sleep 1000 &']
  to: {version: 1.34.3}
expect:
  violation: honest
