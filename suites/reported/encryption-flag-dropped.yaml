# Report: kubeadm#2867.
apiVersion: rollcage/v1
kind: Scenario
name: encryption-flag-dropped
description: kubeadm#2867. An upgrade drops a flag that was added by hand, and encrypted Secrets become unreadable.
tags: [reported, unsafe, checks, kubeadm-upgrade]
cluster:
  version: 1.33.4
  controlPlanes: 1
  files:
    - path: /etc/kubernetes/pki/at-rest.yaml
      content: |
        apiVersion: apiserver.config.k8s.io/v1
        kind: EncryptionConfiguration
        resources:
          - resources: [secrets]
            providers:
              - secretbox: {keys: [{name: only, secret: YSBrZXkgZm9yIHRoaXMgc2NlbmFyaW8gYWxvbmUuLi4=}]}
              - identity: {}
  setup:
    - [files/encrypt-by-hand.sh]
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
  nodeStartupTimeout: 1m
checks:
  - name: secret-can-be-read
    command: [kubectl, get, secret, ledger]
expect:
  # The only API server restarts.
  maxOutage: 2m
  violation: preserved
  tolerate: [checks, availability, node-works, cluster-works, honest, recovery]
  log: identity transformer tried to read encrypted data
