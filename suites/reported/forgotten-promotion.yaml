# Report: etcd#19557.
# Differences: only etcd is upgraded, and Kubernetes stays as it is.
apiVersion: rollcage/v1
kind: Scenario
name: forgotten-promotion
description: etcd#19557. Promoted members are still learners in one of two stores, and 3.6 refuses to start.
tags: [reported, unsafe, etcd, kubeadm-upgrade]
cluster:
  version: 1.34.3
  etcd: 3.5.16
rollout:
  driver: kubeadm-upgrade
  to: {etcd: 3.6.17}
  kubeadmUpgrade: {config: files/short-upgrade.yaml}
expect:
  maxOutage: 15s
  violation: recovery
  log: too many learner members
