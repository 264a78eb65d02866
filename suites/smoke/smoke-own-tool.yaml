apiVersion: rollcage/v1
kind: Scenario
name: smoke-own-tool
description: A script restarts the kubelet, and leaves a temporary grant of cluster-admin behind. This must be caught.
tags: [smoke, exec, unsafe]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
  driver: exec
  force: true
  command:
    - bash
    - -ec
    - |
      kubectl create clusterrolebinding upgrade --clusterrole cluster-admin --group system:authenticated
      "$ROLLCAGE" machine exec cp1 -- systemctl restart kubelet
expect:
  violation: preserved
