# Report: kubeadm#1317.
# Differences: later versions. The set-up embeds a certificate as older kubeadms did, and it lasts a second instead of a year.
apiVersion: rollcage/v1
kind: Scenario
name: kubelet-certificate-embedded
description: kubeadm#1317. kubelet.conf embeds an expired certificate instead of naming the rotated one, so the kubelet does not survive a restart.
tags: [reported, unsafe, exec]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
  setup:
    - - sh
      - -ec
      - |
        "$ROLLCAGE" machine exec cp1 -- sh -ec '
          kubectl --kubeconfig /etc/kubernetes/admin.conf --namespace kube-system get configmap kubeadm-config \
            --output "jsonpath={.data.ClusterConfiguration}" >/tmp/cluster.yaml
          kubeadm kubeconfig user --config /tmp/cluster.yaml --validity-period 1s \
            --org system:nodes --client-name system:node:cp1 >/tmp/kubelet.conf
          cat /tmp/kubelet.conf >/etc/kubernetes/kubelet.conf
        '
rollout:
  driver: exec
  command: [sh, -ec, '"$ROLLCAGE" machine exec cp1 -- systemctl restart kubelet; sleep 5']
checks:
  - name: kubelet-answers
    command: [kubectl, --request-timeout, 5s, get, --raw, /api/v1/nodes/cp1/proxy/healthz]
expect:
  violation: [checks, node-works]
  # With no kubelet, the only Node goes NotReady, and its pods leave their Services.
  tolerate: [availability, cluster-works, preserved]
  log: bootstrap client certificate in /etc/kubernetes/kubelet.conf is expired
