# Report: Cluster API, March 2020. Clients got "leader changed", "request timed out" and EOF during a scale-up.
# Differences: the tool is `replace`, and the version is 1.31, the last whose kubeadm can still join without a learner.
apiVersion: rollcage/v1
kind: Scenario
name: scale-up-outage
description: >-
  Cluster API, March 2020. Growing from 1 to 3 announces a second voter before it runs, and clients fail meanwhile.
tags: [reported, unsafe, etcd, size]
cluster:
  version: 1.31.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
  to: {controlPlanes: 3}
  disable: [learner-join]
workload:
  # A client that never retries: it writes twice a second, and fails if any write did.
  command:
    - sh
    - -c
    - |
      kubectl create configmap client || exit
      until [ -e "$ROLLCAGE_DONE" ]; do
        kubectl patch configmap client --patch "data: {count: '$((count += 1))'}" || status=1
        sleep 0.5
      done
      exit "${status:-0}"
expect:
  maxOutage: 3s
  violation: [availability, quorum]
  log: "etcdserver: request timed out"
