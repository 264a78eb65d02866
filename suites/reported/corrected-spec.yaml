# Report: cluster-api#3483.
# Differences: the tool is `replace` and there is one control plane. The bootstrap stops at the failed command,
# as Cluster API's Docker provider does and real cloud-init does not.
apiVersion: rollcage/v1
kind: Scenario
name: corrected-spec
description: >-
  cluster-api#3483. A mistyped command stalls the rollout, and the stuck machine then blocks the corrected spec.
tags: [reported, unsafe, config]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  to:
    preKubeadmCommands: [tuoch /etc/prepared]
  correction:
    preKubeadmCommands: [touch /etc/prepared]
  disable: [replace-stuck]
expect:
  violation: recovery
  log: "tuoch: not found"
