apiVersion: rollcage/v1
kind: Scenario
name: own-config
description: A cluster from the user's own kubeadm file gets an audit policy, and new settings for each component.
tags: [rollouts, config, checks]
cluster:
  version: 1.34.3
  controlPlanes: 1
  kubeProxy: iptables
  kubeadmConfig: files/kubeadm.yaml
  kubeletConfig: {maxPods: 60}
rollout:
  to:
    files:
      - path: /etc/kubernetes/audit.yaml
        content: |
          apiVersion: audit.k8s.io/v1
          kind: Policy
          rules: [{level: None}]
        mountIn: [kube-apiserver]
    apiServerArgs: {audit-policy-file: /etc/kubernetes/audit.yaml}
    controllerManagerArgs: {terminated-pod-gc-threshold: 100}
    schedulerArgs: {v: 2}
    etcdArgs: {quota-backend-bytes: 4294967296}
    kubeletConfig: {maxPods: 70}
checks:
  - name: own-settings-are-kept
    command:
      - sh
      - -exc
      - |
        [ "$(kubectl get service kubernetes --output 'jsonpath={.spec.clusterIP}')" = 10.200.0.1 ]
        kubectl get pod --namespace kube-system --selector component=kube-apiserver --output yaml | grep -e --event-ttl=2h
        kubectl get node --selector site=one --output name | grep .
