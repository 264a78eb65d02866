apiVersion: rollcage/v1
kind: Scenario
name: capi-managers-upgraded-midway
description: The managers are upgraded while a machine joins, and etcd's leadership moves as the old one is drained.
tags: [cluster-api, driver]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: cluster-api
  clusterApi:
    version: 1.13.6
    upgradeTo: 1.14.2
    upgradeWhen: {event: images-pulled}
  to: {version: 1.34.3}
faults:
  - when: {event: node-drained}
    inject:
      etcdLeaderFlap: {count: 1}
expect:
  outcome: complete
