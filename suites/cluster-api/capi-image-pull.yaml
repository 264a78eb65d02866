apiVersion: rollcage/v1
kind: Scenario
name: capi-image-pull
description: The new machine cannot pull its scheduler's image, and the controllers keep the old one.
tags: [cluster-api, image]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
  stallAfter: 60s
faults:
  - when: {event: start}
    inject:
      imagePull: {image: kube-scheduler, error: not-found}
expect:
  outcome: halt
  log: "kube-scheduler:v1.34.3: not found"
