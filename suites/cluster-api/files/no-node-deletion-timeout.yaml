apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: mine}
spec:
  machineTemplate:
    spec:
      deletion: {nodeDeletionTimeoutSeconds: 0}
