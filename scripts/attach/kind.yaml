kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes: [{role: control-plane}, {role: worker}]
networking: {disableDefaultCNI: true, kubeProxyMode: nftables}
kubeadmConfigPatches:
  - "{kind: KubeletConfiguration, cgroupDriver: cgroupfs, cgroupRoot: /, resolvConf: /etc/node/resolv.conf}"
  - "{kind: KubeProxyConfiguration, conntrack: {maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}}"
  - "{kind: ClusterConfiguration, etcd: {local: {imageTag: 3.5.16-0}}}"
