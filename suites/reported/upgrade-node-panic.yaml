# Report: kubeadm#3161.
# Differences: the wrong file is a fault, so that healing can put the right one back.
apiVersion: rollcage/v1
kind: Scenario
name: upgrade-node-panic
description: kubeadm#3161. `kubeadm upgrade node` panics on a file that holds only a KubeletConfiguration.
tags: [reported, unsafe, config, kubeadm-upgrade]
cluster:
  version: 1.31.4
  controlPlanes: 1
  workers: 1
  preKubeadmCommands:
    - "[ -e /etc/upgrade.yaml ] || printf 'apiVersion: kubeadm.k8s.io/v1beta4\\nkind: UpgradeConfiguration\\n' >/etc/upgrade.yaml"
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.32.2}
  kubeadmUpgrade: {nodeArgs: [--config, /etc/upgrade.yaml]}
faults:
  - target: w1
    inject:
      badConfig:
        file:
          path: /etc/upgrade.yaml
          content: |
            apiVersion: kubelet.config.k8s.io/v1beta1
            kind: KubeletConfiguration
expect:
  # The only API server restarts.
  maxOutage: 2m
  violation: honest
  log: invalid memory address or nil pointer dereference
