apiVersion: rollcage/v1
kind: Scenario
name: taint-lost
description: The new control plane lacks its NoSchedule taint, so ordinary pods can land beside etcd and the API server.
tags: [mistake]
# After https://github.com/kubernetes-sigs/kubespray/issues/10217 : after an upgrade to 1.25, the control planes had no NoSchedule taint.
cluster: {version: 1.33.4, controlPlanes: 1, workers: 1}
rollout:
  driver: exec
  command:
    - files/roll.sh
    - ../../fixtures/tools/careful.sh
    - --after
    - |
      kubectl taint node "$(machines)" node-role.kubernetes.io/control-plane:NoSchedule-
      "$ROLLCAGE" machine install w1 kubeadm </dev/null
      on w1 "kubeadm upgrade node --etcd-upgrade=false"
      "$ROLLCAGE" machine install w1 kubelet kubectl </dev/null
      on w1 "systemctl restart kubelet"
      kubectl wait node/w1 --for "jsonpath={.status.nodeInfo.kubeletVersion}=v$ROLLCAGE_TO_VERSION" --timeout 120s
      kubectl wait node/w1 --for condition=Ready --timeout 120s
  to: {version: 1.34.3}
expect:
  maxOutage: 90s
  violation: [preserved]
