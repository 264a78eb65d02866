apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.0
controlPlaneEndpoint: api.example.test:6443
networking: {serviceSubnet: 10.200.0.0/16, dnsDomain: example.test}
apiServer:
  certSANs: [api.example.test]
  extraArgs: [{name: event-ttl, value: 2h}]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
nodeRegistration:
  kubeletExtraArgs: [{name: node-labels, value: site=one}]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
nodeRegistration:
  kubeletExtraArgs: [{name: node-labels, value: site=one}]
