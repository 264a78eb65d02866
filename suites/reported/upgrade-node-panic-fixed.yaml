# The twin of upgrade-node-panic.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: upgrade-node-panic-fixed
description: 1.32.3 refuses the file, and goes on once it is put right.
tags: [reported, fixed, config, kubeadm-upgrade]
cluster:
  version: 1.31.4
  controlPlanes: 1
  workers: 1
  preKubeadmCommands:
    - "[ -e /etc/upgrade.yaml ] || printf 'apiVersion: kubeadm.k8s.io/v1beta4\\nkind: UpgradeConfiguration\\n' >/etc/upgrade.yaml"
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.32.3}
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
  outcome: halt
