# kubeadm puts the old etcd back after one minute, and not after five.
apiVersion: kubeadm.k8s.io/v1beta4
kind: UpgradeConfiguration
timeouts:
  upgradeManifests: 1m
  etcdAPICall: 20s
