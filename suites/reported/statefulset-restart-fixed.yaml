# The twin of statefulset-restart.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: statefulset-restart-fixed
description: 1.34.3 leaves the StatefulSets alone.
tags: [reported, fixed, kubeadm-upgrade]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
expect:
  # The only API server restarts.
  maxOutage: 2m
  outcome: complete
