apiVersion: rollcage/v1
kind: Scenario
name: failed-command-ignored
description: A machine carries on after a failed command, as under real cloud-init, and joins with a kubeadm patch.
tags: [rollouts, config]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  to:
    preKubeadmCommands: [tuoch /etc/prepared]
    kubeadmPatches: files/patches
  cloudInit: continue
expect:
  log: ["tuoch: not found", 'to target "kube-scheduler"']
