apiVersion: rollcage/v1
kind: Scenario
name: capi-in-place-faults
description: >-
  Three control planes are upgraded in place. etcd's leader flaps during the first, and the managers are killed during
  the second.
tags: [cluster-api, etcd, driver]
cluster:
  version: 1.33.4
  etcd: 3.5.16
rollout:
  driver: cluster-api
  clusterApi: {inPlace: true, maxSurge: 0}
  to: {version: 1.34.3}
  stallAfter: 5m
faults:
  - when: {event: upgrade-started}
    inject:
      etcdLeaderFlap: {count: 2}
  - when: {event: upgrade-started, nth: 2}
    inject:
      process: {action: kill}
expect:
  outcome: complete
  # Requests stall while kubeadm restarts etcd: kubeadm#2991.
  maxOutage: 15s
