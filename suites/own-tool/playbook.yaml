apiVersion: rollcage/v1
kind: Scenario
name: playbook
description: A playbook that knows nothing of Rollcage rides out a leader flap and a VIP failover, and halts on a missing image.
tags: [exec, ansible, etcd, vip, image]
cluster:
  version: 1.33.4
  ssh: true
rollout:
  driver: exec
  command: [ansible-playbook, files/upgrade.yml, --extra-vars, version=1.34.3]
  to: {version: 1.34.3}
faults:
  - when: {event: node-drained}
    inject:
      vip: {mode: failover}
  - when: {event: node-drained, nth: 2}
    inject:
      etcdLeaderFlap: {mode: stall}
  - target: cp3
    inject:
      imagePull: {image: kube-apiserver}
expect:
  outcome: halt
  # Requests stall while kubeadm restarts etcd: kubeadm#2991.
  maxOutage: 15s
