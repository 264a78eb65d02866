# Report: Cluster API, March 2020. Clients got "leader changed", "request timed out" and EOF during a scale-up.
# The controller survives it, since kubeadm now joins as a learner.
apiVersion: rollcage/v1
kind: Scenario
name: capi-scale-up-outage
description: Cluster API, March 2020. The control plane grows from 1 to 3 with learners, and a client sees no error.
tags: [cluster-api, reported, etcd, size]
cluster:
  version: 1.31.4
  controlPlanes: 1
rollout:
  driver: cluster-api
  to: {controlPlanes: 3}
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
  outcome: complete
