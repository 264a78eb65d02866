# Report: kubean#1397.
# Differences: later versions. The newer CoreDNS is the old one under another tag, since kubeadm reads only the tag.
apiVersion: rollcage/v1
kind: Scenario
name: coredns-too-new
description: kubean#1397. The installer has put in a CoreDNS that kubeadm does not know, so kubeadm refuses every upgrade.
tags: [reported, unsafe, dns, kubeadm-upgrade]
cluster:
  version: 1.33.4
  controlPlanes: 1
  setup:
    - - sh
      - -ec
      - |
        old=$(kubectl --namespace kube-system get deployment coredns --output 'jsonpath={..image}')
        "$ROLLCAGE" machine exec cp1 -- ctr --namespace k8s.io images tag "$old" "${old%:*}:v1.14.2"
        kubectl --namespace kube-system set image deployment/coredns "coredns=${old%:*}:v1.14.2"
        kubectl --namespace kube-system rollout status deployment/coredns
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
expect:
  violation: recovery
  log: start version '1.14.2' not supported
