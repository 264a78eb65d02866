# The twin of blind-rollout-kube-proxy.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: blind-rollout-kube-proxy-fixed
description: The health gate keeps the old control plane, and replaces the new one that has no kube-proxy.
tags: [reported, fixed, image]
cluster:
  version: 1.34.3
  controlPlanes: 1
  workers: 1
rollout:
  to:
    apiServerArgs: {event-ttl: 2h}
  nodeStartupTimeout: 90s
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
  outcome: complete
  log: "registry.rollcage.test/kube-proxy:v1.34.3: not found"
