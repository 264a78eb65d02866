# One control plane and a MachineDeployment, with a health check, as a provider's template has them.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  clusterNetwork:
    services: {cidrBlocks: [10.128.0.0/12]}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop-control-plane}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: CloudCluster, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: CloudCluster
metadata: {name: shop}
spec: {region: "${REGION}"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: shop-control-plane}
spec:
  replicas: 1
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: CloudMachineTemplate, name: large}
  kubeadmConfigSpec:
    initConfiguration: &node
      nodeRegistration:
        kubeletExtraArgs: [{name: cloud-provider, value: external}]
    joinConfiguration: *node
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: shop-workers}
spec:
  clusterName: shop
  replicas: 2
  selector:
    matchLabels: {pool: general}
  rollout:
    strategy:
      type: RollingUpdate
      rollingUpdate: {maxSurge: 1, maxUnavailable: "${MAX_UNAVAILABLE:=0}%"}
  template:
    metadata:
      labels: {pool: general}
    spec:
      clusterName: shop
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-workers}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: CloudMachineTemplate, name: small}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: shop-workers}
spec:
  template:
    spec:
      preKubeadmCommands:
        - echo "127.0.0.1 localhost {{ ds.meta_data['local_hostname'] }}" >/etc/hosts
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs: [{name: cloud-provider, value: external}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: shop-workers}
spec:
  clusterName: shop
  selector:
    matchLabels: {pool: general}
  checks: {nodeStartupTimeoutSeconds: 60}
