# Report: kubeadm, June 2019. The third join failed on an address that was still listed as an etcd endpoint.
# With no surge, each of the three joins follows a retirement at once, while the old mirror pod is still listed.
apiVersion: rollcage/v1
kind: Scenario
name: capi-stale-endpoint
description: kubeadm, June 2019. Each new machine takes a retired one's address.
tags: [cluster-api, reported, etcd]
cluster:
  version: 1.33.4
  reuseAddresses: true
rollout:
  driver: cluster-api
  clusterApi: {maxSurge: 0}
  to: {version: 1.34.3}
expect:
  outcome: complete
