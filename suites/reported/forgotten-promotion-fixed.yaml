# The twin of forgotten-promotion.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: forgotten-promotion-fixed
description: 3.5.36 records a promotion in both stores.
tags: [reported, fixed, etcd, kubeadm-upgrade]
cluster:
  version: 1.34.3
  etcd: 3.5.36
rollout:
  driver: kubeadm-upgrade
  to: {etcd: 3.6.17}
  kubeadmUpgrade: {config: files/short-upgrade.yaml}
expect:
  maxOutage: 15s
  outcome: complete
