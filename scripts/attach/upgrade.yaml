apiVersion: rollcage/v1
kind: Scenario
name: upgrade
cluster: {version: 1.33.4}
rollout:
  driver: kubeadm-upgrade
  kubeadmUpgrade:
    applyArgs: [--etcd-upgrade=false]
  to: {version: 1.34.3}
expect:
  maxOutage: 2m
  # kind starts both CoreDNS pods on the control plane, whose drain evicts them together.
  maxDnsOutage: 2m
