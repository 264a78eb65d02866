apiVersion: rollcage/v1
kind: Scenario
name: smoke-in-place
description: kubeadm upgrades one control plane in place. This must pass.
tags: [smoke, kubeadm-upgrade]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
  # A restart of the only etcd member would add minutes.
  kubeadmUpgrade: {applyArgs: [--etcd-upgrade=false]}
expect:
  # The only API server restarts.
  maxOutage: 2m
