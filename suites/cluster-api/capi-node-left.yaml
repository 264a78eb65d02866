# cluster-api#14024. `nodeDeletionTimeoutSeconds` is 10 by default, and counts from when the Machine was deleted. The drain has
# used it up, so the Node gets one round of tries. No cloud controller runs here to delete it later.
apiVersion: rollcage/v1
kind: Scenario
name: capi-node-left
description: The API is away for 20 s just as an old machine is destroyed. Its Node is never deleted.
tags: [cluster-api, unsafe, process]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
faults:
  - when: {event: machine-destroyed}
    until: 20s
    inject:
      process: {name: kube-apiserver, action: stop}
expect:
  violation: [membership, endpoints]
  log: Node deletion timeout expired, continuing without Node deletion
