# Report: kubeadm#2830.
# Differences: later versions. The report shows the warning of `upgrade plan`. Here `upgrade apply` runs, which refuses.
apiVersion: rollcage/v1
kind: Scenario
name: corefile-unknown-plugin
description: kubeadm#2830. The Corefile uses a plugin that kubeadm cannot migrate, so kubeadm refuses to upgrade.
tags: [reported, unsafe, dns, kubeadm-upgrade]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
  setup:
    - - sh
      - -ec
      - |
        corefile=$(kubectl --namespace kube-system get configmap coredns --output 'jsonpath={.data.Corefile}')
        # Nothing looks a name up in this zone.
        zone=$(printf 'office.test:53 {\n    grpc . 127.0.0.1:9553\n}')
        kubectl --namespace kube-system create configmap coredns --dry-run=client --output yaml \
          --from-literal "Corefile=$(printf '%s\n%s' "$corefile" "$zone")" | kubectl replace --filename -
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
expect:
  violation: recovery
  log: CoreDNS cannot migrate the following plugins
