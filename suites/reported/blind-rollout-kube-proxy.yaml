# Report: Cluster API, still open. A whole control plane was replaced although only its static pods came up.
# Differences: the tool is `replace`, there is one control plane, and the change is an API server flag.
# The report names kube-proxy only as something that the gate does not read.
apiVersion: rollcage/v1
kind: Scenario
name: blind-rollout-kube-proxy
description: Cluster API's health gate. A healthy control plane is retired for one that has no kube-proxy.
tags: [reported, unsafe, image]
cluster:
  version: 1.34.3
  controlPlanes: 1
  workers: 1
rollout:
  to:
    apiServerArgs: {event-ttl: 2h}
  nodeStartupTimeout: 90s
  disable: [health-gate]
faults:
  # kubeadm's preflight pulls the image, and would stop the join. So it goes missing after that.
  - when: {event: learner-added}
    target: new-node
    inject:
      imagePull: {image: kube-proxy, error: not-found}
  - when: {event: learner-added}
    target: new-node
    inject:
      command:
        run: crictl rmi registry.rollcage.test/kube-proxy:v1.34.3
        proof: "! crictl images | grep kube-proxy"
        undo: "true"
expect:
  violation: [blast-radius, node-works, honest]
  log: "registry.rollcage.test/kube-proxy:v1.34.3: not found"
