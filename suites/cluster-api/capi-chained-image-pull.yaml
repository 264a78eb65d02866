apiVersion: rollcage/v1
kind: Scenario
name: capi-chained-image-pull
description: In the second step of a chained upgrade, the API server's image is slow to pull, and etcd's leadership moves.
tags: [cluster-api, class, image]
cluster:
  version: 1.32.3
  workers: 0
rollout:
  driver: cluster-api
  clusterApi: {cluster: files/class.yaml}
  via: [1.33.4]
  to: {version: 1.34.3}
faults:
  - when: {event: machine-created, nth: 2}
    inject:
      imagePull: {image: kube-apiserver, error: slow, delay: 5s}
  - when: {event: node-drained, nth: 2}
    inject:
      etcdLeaderFlap: {count: 1}
expect:
  outcome: complete
