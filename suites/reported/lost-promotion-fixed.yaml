# The twin of lost-promotion.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: lost-promotion-fixed
description: In 1.33.4, kubeadm looks again before each try.
tags: [reported, fixed, etcd]
cluster:
  version: 1.33.4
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
  outcome: complete
  log: promoted in cluster
