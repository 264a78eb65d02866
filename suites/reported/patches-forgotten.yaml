# Report: kubespray#9773.
# Differences: no Kubespray. Only the upgrade's control-plane phase runs, and the version stays the same.
apiVersion: rollcage/v1
kind: Scenario
name: patches-forgotten
description: kubespray#9773. The upgrade is not given the patches that the cluster was built with, and drops what they set.
tags: [reported, unsafe, config, exec]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
  kubeadmPatches: files/scheduler-patch
rollout:
  driver: exec
  command:
    - sh
    - -c
    - '"$ROLLCAGE" machine exec cp1 -- kubeadm upgrade node phase control-plane --etcd-upgrade=false --certificate-renewal=false'
checks:
  - name: scheduler-is-ready
    command: [kubectl, --namespace, kube-system, wait, pod/kube-scheduler-cp1, --for, condition=Ready, --timeout, 90s]
expect:
  # The only API server restarts if its manifest changes too.
  maxOutage: 2m
  violation: preserved
  log: Moving new manifest to "/etc/kubernetes/manifests/kube-scheduler.yaml"
