# Report: kubespray#11500.
# Differences: later versions, and one machine for etcd. The set-up leaves kubeadm's configuration as Kubespray did.
apiVersion: rollcage/v1
kind: Scenario
name: etcd-certificate-of-one-node
description: kubespray#11500. kubeadm's configuration names a certificate for the external etcd that only the last node has.
tags: [reported, unsafe, etcd, kubeadm-upgrade]
cluster:
  version: 1.33.4
  externalEtcd: 1
  setup:
    - - sh
      - -ec
      - |
        "$ROLLCAGE" machine exec cp3 -- cp /etc/kubernetes/pki/apiserver-etcd-client.crt /etc/kubernetes/pki/node-cp3.crt
        kubectl --namespace kube-system get configmap kubeadm-config --output yaml |
          sed s/apiserver-etcd-client.crt/node-cp3.crt/ | kubectl replace --filename -
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
expect:
  violation: recovery
  log: "node-cp3.crt: no such file or directory"
