# The twin of capi-corrected-spec.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: capi-corrected-spec-fixed
description: A MachineHealthCheck replaces the stuck machine by one with the corrected command.
tags: [cluster-api, reported, fixed, config]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  to:
    preKubeadmCommands: [tuoch /etc/prepared]
  correction:
    preKubeadmCommands: [touch /etc/prepared]
  nodeStartupTimeout: 75s
  stallAfter: 90s
expect:
  outcome: halt
  log: "tuoch: not found"
