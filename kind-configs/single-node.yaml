kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
featureGates:
  MutatingAdmissionPolicy: true
runtimeConfig:
  admissionregistration.k8s.io/v1beta1: "true"
networking:
  podSubnet: 10.50.0.0/16
  serviceSubnet: 10.60.0.0/16
nodes:
  - role: control-plane
    labels: {tier: edge}
    kubeadmConfigPatches:
      - |
        kind: InitConfiguration
        nodeRegistration:
          kubeletExtraArgs: {max-pods: "77"}
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    apiServer:
      extraArgs: {event-ttl: 2h}
