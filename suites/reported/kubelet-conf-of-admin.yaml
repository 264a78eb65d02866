# Report: kubeadm#2970.
# Differences: later versions, and `upgrade apply` for `upgrade plan`. The kubelet has not been restarted with the wrong file.
apiVersion: rollcage/v1
kind: Scenario
name: kubelet-conf-of-admin
description: kubeadm#2970. kubelet.conf holds the administrator's identity. kubeadm finds no Node of that name, and blames a ConfigMap that exists.
tags: [reported, unsafe, config, kubeadm-upgrade]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
  setup:
    - [sh, -c, '"$ROLLCAGE" machine exec cp1 -- cp /etc/kubernetes/admin.conf /etc/kubernetes/kubelet.conf']
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
expect:
  violation: recovery
  log: In order to upgrade, a ConfigMap called
