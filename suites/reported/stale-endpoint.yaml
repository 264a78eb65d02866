# Report: kubeadm, June 2019. The third join failed on an address that ClusterStatus still listed as an etcd endpoint.
# Differences: that list went in 1.22, so a member and a mirror pod that are left behind play its part, and it is the
# second join that fails.
apiVersion: rollcage/v1
kind: Scenario
name: stale-endpoint
description: >-
  kubeadm, June 2019. A new machine takes a retired one's address, still listed for etcd, and its join fails.
tags: [reported, unsafe, etcd]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  reuseAddresses: true
rollout:
  to: {version: 1.34.3}
  nodeStartupTimeout: 90s
  disable: [remove-member, remove-node, quorum-check, replace-stuck]
expect:
  violation: [endpoints, membership]
  # The machine that goes without a drain may take the planted Service with it.
  tolerate: [preserved, availability]
  log: ["error execution phase check-etcd", ".10:2379 with maintenance client"]
