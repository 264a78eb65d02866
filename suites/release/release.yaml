# Each cell takes minutes: split it with --shard, and pick cells with --only.
apiVersion: rollcage/v1
kind: Scenario
name: release
description: Each upgrade path, by each built-in driver and on kind, with no fault, each family of faults, and the demo's.
tags: [release]
cluster:
  version: 1.34.3
matrix:
  path:
    "1.32": {cluster.version: 1.31.4, rollout.to.version: 1.32.3}
    "1.33": {cluster.version: 1.32.3, rollout.to.version: 1.33.4}
    "1.34": {cluster.version: 1.33.4, rollout.to.version: 1.34.3}
    "1.35": {cluster.version: 1.34.3, rollout.to.version: 1.35.12}
    "1.36": {cluster.version: 1.35.12, rollout.to.version: 1.36.8}
    "1.37": {cluster.version: 1.36.8, rollout.to.version: 1.37.3}
    "1.38": {cluster.version: 1.37.3, rollout.to.version: 1.38.0-rc.0}
  driver:
    replace: {}
    kubeadm-upgrade: {rollout.driver: kubeadm-upgrade}
    cluster-api: {rollout.driver: cluster-api}
    kind: {cluster.provider: kind}
  fault:
    none: {}
    etcd:
      faults: [{when: {event: node-drained}, inject: {etcdLeaderFlap: {mode: stall, count: 2}}}]
    vip:
      faults: [{when: {event: node-drained}, inject: {vip: {mode: flap}}}]
    image:
      faults: [{inject: {imagePull: {image: kube-scheduler}}}]
    config:
      faults: [{inject: {badConfig: {preKubeadmCommand: exit 1}}}]
    demo:
      expect.outcome: halt
      faults:
        - {when: {event: learner-added}, inject: {etcdLeaderFlap: {mode: stall, count: 2, every: 6s}}}
        - {when: {event: node-drained}, inject: {vip: {mode: failover}}}
        - {when: {event: member-removed}, target: new-nodes, inject: {imagePull: {image: kube-apiserver, error: not-found}}}
  exclude:
    # Cluster API 1.14 manages Kubernetes up to 1.37.
    - {path: "1.38", driver: cluster-api}
  include:
    # Requests stall while kubeadm restarts etcd: kubeadm#2991.
    - {driver: kubeadm-upgrade, expect.maxOutage: 15s}
    # Without a MachineHealthCheck, a machine that has failed stays for good: cluster-api#3483.
    - {driver: cluster-api, fault: [config, image, demo], rollout.nodeStartupTimeout: 2m}
    # In place, no member is added or removed.
    - driver: kubeadm-upgrade
      fault: demo
      faults:
        - {when: {event: upgrade-started}, inject: {etcdLeaderFlap: {mode: stall, count: 2, every: 6s}}}
        - {when: {event: node-drained}, inject: {vip: {mode: failover}}}
        - when: {event: upgrade-started, nth: 2}
          target: new-node
          inject: {imagePull: {image: kube-apiserver, error: not-found}}
