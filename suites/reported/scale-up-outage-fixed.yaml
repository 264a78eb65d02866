# The twin of scale-up-outage.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: scale-up-outage-fixed
description: Each machine joins as a learner, and the client sees no error.
tags: [reported, fixed, etcd, size]
cluster:
  version: 1.31.4
  controlPlanes: 1
rollout:
  to: {controlPlanes: 3}
workload:
  command: [sh, files/client.sh]
expect:
  maxOutage: 3s
  outcome: complete
