apiVersion: rollcage/v1
kind: Scenario
name: key-rotation-fixed
description: Every Secret is written again with the new encryption key, and only then is the old one dropped.
tags: [exec, checks]
cluster:
  version: 1.33.4
  controlPlanes: 1
  files:
    - {path: /etc/kubernetes/encryption.yaml, from: files/encryption.yaml, mountIn: [kube-apiserver]}
  apiServerArgs: {encryption-provider-config: /etc/kubernetes/encryption.yaml}
rollout:
  driver: exec
  command: [files/rotate-key.sh]
checks:
  - name: secrets-can-be-read
    command: [kubectl, get, secret, webhook, --namespace, rollcage]
expect:
  maxOutage: 1m
