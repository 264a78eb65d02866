apiVersion: rollcage/v1
kind: Scenario
name: worker-tied-to-old-machine
description: The worker's kubelet.conf is rewritten with the old control plane's own address, which is gone, so the worker is cut off.
tags: [mistake]
# After https://github.com/kubernetes-sigs/kubespray/issues/2096 : kubelet.conf on workers kept one master's own address in place of the load balancer's.
cluster: {version: 1.33.4, controlPlanes: 1, workers: 1}
rollout:
  driver: exec
  command:
    - files/roll.sh
    - ../../fixtures/tools/careful.sh
    - --before
    - |
      first_master=$(on cp1 "hostname -i")
    - --after
    - |
      "$ROLLCAGE" machine install w1 kubeadm </dev/null
      on w1 "kubeadm upgrade node --etcd-upgrade=false"
      "$ROLLCAGE" machine install w1 kubelet kubectl </dev/null
      on w1 "systemctl restart kubelet"
      kubectl wait node/w1 --for "jsonpath={.status.nodeInfo.kubeletVersion}=v$ROLLCAGE_TO_VERSION" --timeout 120s
      kubectl wait node/w1 --for condition=Ready --timeout 120s
      # The last step writes the worker's config from facts that were gathered before the rollout.
      on w1 "sed -i 's|server: https://.*|server: https://$first_master:6443|' /etc/kubernetes/kubelet.conf; systemctl restart kubelet"
  to: {version: 1.34.3}
expect:
  maxOutage: 90s
  violation: [availability, preserved]
  tolerate: [cluster-works, node-works]
