apiVersion: rollcage/v1
kind: Scenario
name: kind-faults
description: All four families of faults hit a rollout behind kind's load balancer.
tags: [kind, etcd, vip, image, config]
cluster:
  provider: kind
  version: 1.33.4
  kindConfig: ../../kind-configs/ha.yaml
rollout:
  to: {version: 1.34.3}
faults:
  - when: {event: machine-created, nth: 1}
    target: new-node
    until: 5s
    inject:
      imagePull: {image: kube-apiserver, error: unavailable}
  - when: {event: node-ready, nth: 1}
    inject:
      vip: {mode: failover}
  - when: {event: learner-added, nth: 2}
    inject:
      etcdLeaderFlap: {mode: stall, count: 1}
  - when: {event: machine-destroyed, nth: 2}
    until: 3s
    inject:
      vip: {mode: blackhole}
  - when: {event: machine-created, nth: 3}
    target: new-node
    until: {event: learner-added}
    inject:
      badConfig: {kubeletConfig: {maxPods: -1}}
expect:
  outcome: complete
