# Report: kubeadm#2140.
# Differences: later versions, and `upgrade apply` for `upgrade plan`.
apiVersion: rollcage/v1
kind: Scenario
name: kubelet-config-without-kind
description: kubeadm#2140. The stored configuration for kubelets has lost its kind, so kubeadm refuses to upgrade.
tags: [reported, unsafe, config, kubeadm-upgrade]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
  setup:
    - - sh
      - -ec
      - |
        config=$(kubectl --namespace kube-system get configmap kubelet-config --output 'jsonpath={.data.kubelet}')
        kubectl --namespace kube-system create configmap kubelet-config --dry-run=client --output yaml \
          --from-literal "kubelet=$(printf '%s\n' "$config" | sed '/^kind:/d')" | kubectl replace --filename -
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
expect:
  violation: recovery
  log: kind and apiVersion is mandatory information
