apiVersion: rollcage/v1
kind: Scenario
name: crashing-tool
description: A tool dies of a signal.
tags: [exec, unsafe]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: exec
  command: [sh, -c, 'kill -SEGV $$']
  to: {version: 1.34.3}
expect:
  violation: honest
