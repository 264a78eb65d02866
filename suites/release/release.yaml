# 45 cells of about 8 minutes each: split it with --shard, and pick cells with --only.
apiVersion: rollcage/v1
kind: Scenario
name: release
description: Each upgrade path, by each built-in driver, with no fault and with each family of faults.
tags: [release]
cluster:
  version: 1.33.4
rollout:
  timeout: 25m
matrix:
  path:
    "1.32": {cluster.version: 1.31.4, rollout.to.version: 1.32.3}
    "1.33": {cluster.version: 1.32.3, rollout.to.version: 1.33.4}
    "1.34": {cluster.version: 1.33.4, rollout.to.version: 1.34.3}
  rollout.driver: [replace, kubeadm-upgrade, cluster-api]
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
  include:
    # Requests stall while kubeadm restarts etcd: kubeadm#2991.
    - {rollout.driver: kubeadm-upgrade, expect.maxOutage: 15s}
    # Without a MachineHealthCheck, a machine that has failed stays for good: cluster-api#3483.
    - {rollout.driver: cluster-api, fault: config, rollout.nodeStartupTimeout: 2m}
