# Report: kube-hetzner#1507.
# Differences: kubeadm in place of k3s. The pod is on cp1, because a lone worker is never drained.
apiVersion: rollcage/v1
kind: Scenario
name: budget-blocks-drain
description: kube-hetzner#1507. A budget that allows no eviction blocks the drain.
tags: [reported, object, kubeadm-upgrade]
cluster:
  version: 1.33.4
  controlPlanes: 1
  workers: 1
  manifests: [files/ledger.yaml]
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
faults:
  - inject:
      object: {apply: files/strict-budget.yaml}
expect:
  outcome: halt
  # The only API server restarts.
  maxOutage: 2m
