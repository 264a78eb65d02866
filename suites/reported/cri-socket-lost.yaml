# No report was found. See docs/findings/cri-socket-lost.md.
apiVersion: rollcage/v1
kind: Scenario
name: cri-socket-lost
description: An upgrade to 1.34 fails in its kubelet-config phase. The retry finds the node's CRI socket nowhere.
tags: [reported, unsafe, config, kubeadm-upgrade]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
  driver: kubeadm-upgrade
  to: {version: 1.34.3}
faults:
  - when: {event: upgrade-started}
    target: cp1
    inject:
      command:
        run: mv /var/lib/kubelet/kubeadm-flags.env /root
        proof: test -e /root/kubeadm-flags.env
        undo: mv /root/kubeadm-flags.env /var/lib/kubelet
expect:
  # The only API server restarts.
  maxOutage: 2m
  violation: recovery
  log: doesn't have kubeadm.alpha.kubernetes.io/cri-socket annotation
