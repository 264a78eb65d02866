# Report: kubernetes#61764.
# Differences: later versions. The set-up writes the string that an older kubeadm wrote, and for the kubelet, not kube-proxy.
apiVersion: rollcage/v1
kind: Scenario
name: stored-field-of-old-type
description: kubernetes#61764. A stored configuration has an empty string for its feature gates, where the new kubeadm needs a map.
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
          --from-literal "kubelet=$(printf '%s\nfeatureGates: ""' "$config")" | kubectl replace --filename -
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
expect:
  violation: recovery
  log: featureGates of type map[string]bool
