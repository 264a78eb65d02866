apiVersion: rollcage/v1
kind: Scenario
name: key-rotation
description: The old encryption key is dropped before any Secret is written again with the new one.
tags: [exec, checks, unsafe]
cluster:
  version: 1.33.4
  controlPlanes: 1
  files:
    - {path: /etc/kubernetes/encryption.yaml, from: files/encryption.yaml, mountIn: [kube-apiserver]}
  apiServerArgs: {encryption-provider-config: /etc/kubernetes/encryption.yaml}
rollout:
  driver: exec
  command: [files/rotate-key.sh, --no-rewrite]
checks:
  - name: secrets-can-be-read
    command: [kubectl, get, secret, webhook, --namespace, rollcage]
expect:
  maxOutage: 1m
  violation: checks
  tolerate: [preserved, cluster-works, node-works]
