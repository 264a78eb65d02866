apiVersion: rollcage/v1
kind: Scenario
name: dns-stopped
description: A script scales CoreDNS to zero for 45 s. A fault on the VIP comes at the same time, and is no excuse for that.
tags: [invariants, unsafe, dns, vip]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: exec
  command:
    - sh
    - -ec
    - |
      kubectl -n kube-system scale deployment/coredns --replicas 0
      sleep 45
      kubectl -n kube-system scale deployment/coredns --replicas 2
      kubectl -n kube-system rollout status deployment/coredns
checks:
  - name: dns-is-back
    command: [kubectl, -n, kube-system, rollout, status, deployment/coredns]
    at: end
faults:
  - when: {event: start}
    until: 4s
    inject:
      vip: {mode: blackhole}
expect:
  violation: availability
