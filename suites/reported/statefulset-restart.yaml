# Report: kubernetes#134773.
apiVersion: rollcage/v1
kind: Scenario
name: statefulset-restart
description: kubernetes#134773. An upgrade to 1.34.0 restarts the pods of every StatefulSet.
tags: [reported, unsafe, kubeadm-upgrade]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.0}
expect:
  # The only API server restarts.
  maxOutage: 2m
  violation: preserved
