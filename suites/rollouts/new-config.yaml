apiVersion: rollcage/v1
kind: Scenario
name: new-config
description: A change of API server flags, feature gates and commands replaces the machine, behind a load balancer.
tags: [rollouts, config, proxy]
cluster:
  version: 1.34.3
  controlPlanes: 1
  endpoint: proxy
  apiServerArgs: {event-ttl: 2h}
rollout:
  to:
    apiServerArgs: {event-ttl: null, audit-log-maxage: 7}
    kubeadmFeatureGates: {ControlPlaneKubeletLocalMode: false}
    preKubeadmCommands: [touch /etc/prepared]
