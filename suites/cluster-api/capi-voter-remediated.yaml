# The controller finds a machine's etcd member by its Node, and so finds none here. cluster-api#13667 reports that for a
# learner. Beside one old control plane, a voter that is left behind costs the majority at once.
apiVersion: rollcage/v1
kind: Scenario
name: capi-voter-remediated
description: A MachineHealthCheck destroys a voter that has no Node, and etcd loses its majority.
tags: [cluster-api, found, unsafe, config]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
  nodeStartupTimeout: 45s
  stallAfter: 60s
faults:
  - when: {event: start}
    inject:
      badConfig: {apiServerArgs: {no-such-flag: "true"}}
expect:
  violation: [quorum, availability, membership]
  log: "unknown flag: --no-such-flag"
