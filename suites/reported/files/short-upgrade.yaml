# kubeadm puts the old etcd back after two minutes, and not after five. One is too short: the kubelet can spend 50 s
# on the old mirror pod, at an API server that has lost its etcd, before it starts the new one.
apiVersion: kubeadm.k8s.io/v1beta4
kind: UpgradeConfiguration
timeouts:
  upgradeManifests: 2m
  etcdAPICall: 20s
