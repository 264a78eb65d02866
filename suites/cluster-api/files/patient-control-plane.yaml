# v1beta2 keeps this timeout in the configurations for init and join, and no longer in the cluster's.
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: patient}
spec:
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer: {timeoutForControlPlane: 20m}
