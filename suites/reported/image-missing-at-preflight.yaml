# Report: kubernetes#112148.
apiVersion: rollcage/v1
kind: Scenario
name: image-missing-at-preflight
description: kubernetes#112148. One image is missing at preflight. Nothing changes, and a retry works.
tags: [reported, image, kubeadm-upgrade]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
faults:
  - inject:
      imagePull: {image: kube-scheduler}
expect:
  outcome: halt
  # The only API server restarts.
  maxOutage: 2m
  log: "[ERROR ImagePull]"
