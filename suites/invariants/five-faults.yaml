# Something for `rollcage shrink` to work on.
apiVersion: rollcage/v1
kind: Scenario
name: five-faults
description: A client that never retries meets five faults while a worker joins. Only one of them hurts it.
tags: [invariants, unsafe]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  to: {workers: 1}
workload:
  command: [sh, -ec, 'until [ -e "$ROLLCAGE_DONE" ]; do kubectl get --raw /version; sleep 0.5; done']
faults:
  - inject:
      imagePull: {image: kube-proxy, error: slow, delay: 2s}
  - inject:
      badConfig: {preKubeadmCommand: sleep 1}
  - when: {event: machine-created}
    inject:
      process: {action: kill}
  - when: {event: machine-created}
    inject:
      process: {name: kube-apiserver, action: kill}
  - when: {event: machine-created}
    inject:
      imagePull: {image: cni, error: slow, delay: 2s}
expect:
  violation: availability
