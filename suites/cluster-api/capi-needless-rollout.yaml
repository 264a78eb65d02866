# Report: https://github.com/kubernetes-sigs/cluster-api/issues/13017
# Differences: the report has a ClusterClass and a worker, and Kubernetes 1.32.
apiVersion: rollcage/v1
kind: Scenario
name: capi-needless-rollout
description: >-
  cluster-api#13017. Upgrading the managers from 1.10 to 1.11 replaces a control plane whose spec has not changed.
tags: [cluster-api, reported, unsafe]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: cluster-api
  clusterApi:
    version: 1.10.8
    upgradeTo: 1.11.3
    controlPlane: files/patient-control-plane.yaml
expect:
  violation: preserved
