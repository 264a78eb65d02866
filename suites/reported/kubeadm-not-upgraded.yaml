# Report: kubernetes#61794.
# Differences: later versions.
apiVersion: rollcage/v1
kind: Scenario
name: kubeadm-not-upgraded
description: kubernetes#61794. The old kubeadm is asked for the next minor version, and refuses.
tags: [reported, unsafe, exec]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
  driver: exec
  command: [sh, -c, '"$ROLLCAGE" machine exec cp1 -- kubeadm upgrade apply "v$ROLLCAGE_TO_VERSION" --yes']
  to: {version: 1.34.3}
expect:
  violation: recovery
  log: at least one minor release higher than the kubeadm minor release
