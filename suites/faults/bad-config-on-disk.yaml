apiVersion: rollcage/v1
kind: Scenario
name: bad-config-on-disk
description: A new machine's kubelet gets a setting that it refuses, and a running one a broken scheduler manifest.
tags: [faults, config]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  to: {version: 1.34.3}
faults:
  - when: {event: machine-created}
    target: new-node
    inject:
      badConfig:
        kubeletConfig: {maxPods: -1}
    until: 25s
  - when: {event: start}
    target: cp1
    inject:
      badConfig:
        file: {path: /etc/kubernetes/manifests/kube-scheduler.yaml, content: "kind: ["}
    until: 10s
expect:
  outcome: complete
  log: ["maxPods", "kube-scheduler.yaml: couldn't parse as pod"]
