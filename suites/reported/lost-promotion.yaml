# Report: kubeadm#3152.
# Differences: no reply is dropped, since no rule can single out one in an encrypted connection. kubeadm is frozen while
# etcdctl promotes its learner, which leaves it just as ignorant. The feature gate gives 1.32 the order of steps that
# 1.33 has, since conda-forge has no whole 1.33 from before the fix.
apiVersion: rollcage/v1
kind: Scenario
name: lost-promotion
description: kubeadm#3152. A promotion succeeds without kubeadm hearing of it, and the join fails.
tags: [reported, unsafe, etcd]
cluster:
  version: 1.32.3
  etcd: 3.5.16
  controlPlanes: 1
  kubeadmFeatureGates: {ControlPlaneKubeletLocalMode: true}
rollout:
  force: true
  nodeStartupTimeout: 90s
  disable: [replace-stuck]
faults:
  - inject:
      badConfig:
        preKubeadmCommand: |
          cd /etc/kubernetes
          etcd() {
            peer=$(sed -n 's|.*--initial-cluster=.*cp1=\(https://[0-9.]*\).*|\1|p' manifests/etcd.yaml)
            etcdctl --endpoints "$peer:2379" --cacert pki/etcd/ca.crt --cert pki/etcd/peer.crt --key pki/etcd/peer.key "$@"
          }
          (
            until grep -q 'can only promote' /var/log/rollcage/bootstrap.log; do sleep 0.05; done
            pkill -STOP -x kubeadm
            until etcd member promote "$(etcd member list | grep 'true$' | cut -d , -f 1)"; do sleep 0.3; done 2>/dev/null
            pkill -CONT -x kubeadm
          ) &
expect:
  violation: recovery
  log: "static pod manifest file: etcdserver: can only promote a learner member"
