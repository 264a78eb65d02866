apiVersion: rollcage/v1
kind: Scenario
name: two-step-upgrade
description: New binaries run under --emulated-version, are rolled back, and then run as the new version.
tags: [exec]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: exec
  command: [files/two-step-upgrade.sh]
  to: {version: 1.34.3}
expect:
  # The only API server restarts.
  maxOutage: 2m
