apiVersion: rollcage/v1
kind: Scenario
name: careless-script
description: A shell script destroys a voter, and claims success.
tags: [exec, unsafe]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: exec
  command: [../../fixtures/tools/careless.sh]
  force: true
expect:
  violation: [quorum, availability, membership]
  tolerate: [blast-radius, node-works, preserved, honest]
