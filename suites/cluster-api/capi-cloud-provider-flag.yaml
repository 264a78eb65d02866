# Report: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/issues/3866
# Differences: the flags are the scenario's, in place of the provider's whole template.
apiVersion: rollcage/v1
kind: Scenario
name: capi-cloud-provider-flag
description: >-
  cluster-api-provider-vsphere#3866. The template still gives the API server a flag that 1.33 has dropped. The
  health check then destroys the new machine, whose etcd member has a vote, and the cluster is lost.
tags: [cluster-api, reported, unsafe, config]
cluster:
  version: 1.32.3
  controlPlanes: 1
  apiServerArgs: {cloud-provider: external}
  controllerManagerArgs: {cloud-provider: external}
rollout:
  driver: cluster-api
  to: {version: 1.33.4}
  correction:
    apiServerArgs: {cloud-provider: null}
  nodeStartupTimeout: 90s
expect:
  violation: [quorum, availability, membership]
  log: "unknown flag: --cloud-provider"
