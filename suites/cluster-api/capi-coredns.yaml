apiVersion: rollcage/v1
kind: Scenario
name: capi-coredns
description: The control plane's controller migrates the Corefile and upgrades CoreDNS, while pods look names up.
tags: [cluster-api, dns]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: cluster-api
  to: {version: 1.34.3}
  clusterApi: {upgradeDns: true}
