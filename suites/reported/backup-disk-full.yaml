# Report: kubeadm#3023.
apiVersion: rollcage/v1
kind: Scenario
name: backup-disk-full
description: kubeadm#3023. The copy of etcd's data does not fit in /etc/kubernetes/tmp.
tags: [reported, disk, kubeadm-upgrade]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
faults:
  - when: {event: upgrade-started}
    target: cp1
    inject:
      disk: {mode: full, path: /etc/kubernetes/tmp}
expect:
  outcome: halt
  # The only API server restarts.
  maxOutage: 2m
  log: no space left on device
