apiVersion: rollcage/v1
kind: Scenario
name: kind-short
description: The node of a kind cluster is replaced, and what the kind config says lives on.
tags: [kind]
cluster:
  provider: kind
  version: 1.34.3
  kindConfig: ../../kind-configs/single-node.yaml
rollout:
  to:
    apiServerArgs: {audit-log-maxage: 7}
workload:
  when: {event: machine-destroyed}
  command:
    - sh
    - -exc
    - |
      [ "$(kubectl get node cp2 -o 'jsonpath={.metadata.labels.tier} {.status.capacity.pods}')" = 'edge 77' ]
      kubectl get pod -n kube-system kube-apiserver-cp2 -o yaml | grep -e --event-ttl=2h
      kubectl get pod -n rollcage -l app=canary -o wide | grep ' 10\.50\..* cp2 '
      kubectl get mutatingadmissionpolicies
