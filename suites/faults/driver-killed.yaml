apiVersion: rollcage/v1
kind: Scenario
name: driver-killed
description: The driver is killed at every event of an upgrade, and each time takes up where it was.
tags: [faults, driver]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  to: {version: 1.34.3}
faults:
  - {when: {event: start}, target: driver, inject: &kill {process: {action: kill}}}
  - {when: {event: machine-created}, target: driver, inject: *kill}
  - {when: {event: images-pulled}, target: driver, inject: *kill}
  - {when: {event: learner-added}, target: driver, inject: *kill}
  - {when: {event: member-promoted}, target: driver, inject: *kill}
  - {when: {event: node-registered}, target: driver, inject: *kill}
  - {when: {event: node-ready}, target: driver, inject: *kill}
  - {when: {event: node-drained}, target: driver, inject: *kill}
  - {when: {event: member-removed}, target: driver, inject: *kill}
  - {when: {event: machine-destroyed}, target: driver, inject: *kill}
expect:
  outcome: complete
