apiVersion: rollcage/v1
kind: Scenario
name: capi-chained-image-pull
description: >-
  The second step of a chained upgrade cannot pull its API server for a while. It waits on the version between, and then goes
  on.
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
    until: 45s
    inject:
      imagePull: {image: kube-apiserver, error: not-found}
expect:
  outcome: complete
