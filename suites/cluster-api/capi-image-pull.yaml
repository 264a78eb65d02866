apiVersion: rollcage/v1
kind: Scenario
name: capi-image-pull
description: >-
  The new machine cannot pull its scheduler's image, so kubeadm's preflight stops the join. The controllers keep the old
  machine, and a MachineHealthCheck replaces the new one.
tags: [cluster-api, image]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
  nodeStartupTimeout: 90s
  stallAfter: 2m
faults:
  - when: {event: start}
    inject:
      imagePull: {image: kube-scheduler, error: not-found}
expect:
  outcome: halt
  log: "kube-scheduler:v1.34.3: not found"
