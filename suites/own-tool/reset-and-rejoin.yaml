apiVersion: rollcage/v1
kind: Scenario
name: reset-and-rejoin
description: A worker is reset, and joins again under another name.
tags: [exec, checks]
cluster:
  version: 1.33.4
  controlPlanes: 1
  workers: 2
rollout:
  driver: exec
  command:
    - sh
    - -ec
    - |
      kubectl drain w1 --ignore-daemonsets --timeout 2m
      "$ROLLCAGE" machine exec w1 -- kubeadm reset --force
      kubectl delete node w1
      join=$("$ROLLCAGE" machine exec cp1 -- kubeadm token create --ttl 10m --print-join-command)
      "$ROLLCAGE" machine exec w1 -- $join --node-name first.example.test
      kubectl wait node/first.example.test --for condition=Ready --timeout 2m
faults:
  - when: {event: node-registered}
    until: 3s
    inject:
      network: {delay: 20ms}
checks:
  - name: renamed
    command: [kubectl, get, node, first.example.test]
    at: end
expect:
  outcome: complete
