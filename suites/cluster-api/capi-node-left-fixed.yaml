# The twin of capi-node-left.yaml.
apiVersion: rollcage/v1
kind: Scenario
name: capi-node-left-fixed
description: With no limit on deleting the Node, the controller tries again when the API is back.
tags: [cluster-api, fixed, process]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
  clusterApi: {controlPlane: files/no-node-deletion-timeout.yaml}
faults:
  - when: {event: machine-destroyed}
    until: 20s
    inject:
      process: {name: kube-apiserver, action: stop}
expect:
  outcome: complete
  log: Timed out deleting Node
