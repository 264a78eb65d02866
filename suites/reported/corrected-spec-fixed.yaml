# The twin of corrected-spec.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: corrected-spec-fixed
description: The stuck machine is replaced by one with the corrected command.
tags: [reported, fixed, config]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  to:
    preKubeadmCommands: [tuoch /etc/prepared]
  correction:
    preKubeadmCommands: [touch /etc/prepared]
expect:
  outcome: halt
  log: "tuoch: not found"
