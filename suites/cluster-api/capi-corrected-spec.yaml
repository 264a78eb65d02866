# Report: cluster-api#3483.
# Differences: there is one control plane.
apiVersion: rollcage/v1
kind: Scenario
name: capi-corrected-spec
description: cluster-api#3483. The machine that a mistyped command left stuck blocks the corrected spec.
tags: [cluster-api, reported, unsafe, config]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  to:
    preKubeadmCommands: [tuoch /etc/prepared]
  correction:
    preKubeadmCommands: [touch /etc/prepared]
  stallAfter: 60s
expect:
  violation: recovery
  log: "tuoch: not found"
