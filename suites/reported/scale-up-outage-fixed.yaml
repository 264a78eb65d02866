# The twin of scale-up-outage.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: scale-up-outage-fixed
description: Each machine joins as a learner, and the client sees no error.
tags: [reported, fixed, etcd, size]
cluster:
  version: 1.31.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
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
