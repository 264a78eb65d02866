apiVersion: rollcage/v1
kind: Scenario
name: correction
description: A mistyped command halts the rollout, and the corrected spec completes it.
tags: [rollouts, config]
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
