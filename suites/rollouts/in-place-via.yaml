apiVersion: rollcage/v1
kind: Scenario
name: in-place-via
description: One control plane passes through two minors in place, and the driver is killed on the way.
tags: [rollouts, kubeadm-upgrade]
cluster:
  version: 1.32.3
  controlPlanes: 1
rollout:
  driver: kubeadm-upgrade
  via: [1.33.4]
  to: {version: 1.34.3}
  kubeadmUpgrade: {config: files/upgrade.yaml, applyArgs: [--v=1]}
faults:
  - when: {event: upgrade-started, nth: 2}
    inject:
      process: {action: kill}
expect:
  outcome: complete
  # The only API server restarts.
  maxOutage: 2m
  log: "[upgrade/config] Configuration used"
