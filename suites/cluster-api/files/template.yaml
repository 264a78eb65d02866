apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CloudMachineTemplate
metadata: {name: "${CLUSTER_NAME}"}
spec:
  template:
    spec: {size: "${MACHINE_SIZE}"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: "${CLUSTER_NAME}-control-plane"}
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: CloudMachineTemplate
      name: ${CLUSTER_NAME}
  kubeadmConfigSpec:
    users:
      - name: admin
        sshAuthorizedKeys: ["${SSH_KEY}"]
    files:
      - path: /run/greet
        permissions: "0755"
        content: |
          #!/bin/sh
          echo "{{ ds.meta_data.hostname }} says $${1}"
    preKubeadmCommands:
      - /run/greet ${GREETING}
    clusterConfiguration:
      apiServer:
        extraArgs: {audit-log-maxage: "${AUDIT_DAYS:=7}"}
    initConfiguration: &stage
      nodeRegistration:
        kubeletExtraArgs: {cloud-provider: external}
    joinConfiguration: *stage
