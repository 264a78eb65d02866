# Report: kubespray#11350.
# Differences: later versions, and no Kubespray. The file is an UpgradeConfiguration, and there are fewer flags.
apiVersion: rollcage/v1
kind: Scenario
name: config-mixed-with-flags
description: kubespray#11350. The installer gives kubeadm both a file and flags, which kubeadm has refused since 1.30.
tags: [reported, unsafe, config, kubeadm-upgrade]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
  files:
    - path: /etc/kubernetes/upgrade.yaml
      content: |
        apiVersion: kubeadm.k8s.io/v1beta4
        kind: UpgradeConfiguration
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
  kubeadmUpgrade:
    applyArgs: [--config=/etc/kubernetes/upgrade.yaml, --certificate-renewal=true, --etcd-upgrade=false, --force]
expect:
  violation: recovery
  log: with arguments [certificate-renewal etcd-upgrade force]
