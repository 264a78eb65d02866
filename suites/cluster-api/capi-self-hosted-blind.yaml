# Report: the second half of the one behind capi-blind-rollout.
# Differences: a firewall rule on the new machine stands in for whatever kept the API servers from their webhooks.
apiVersion: rollcage/v1
kind: Scenario
name: capi-self-hosted-blind
description: >-
  A new API server cannot reach any webhook, and replaces a healthy one. The managers' own webhook then blocks the
  edit that would fix it.
tags: [cluster-api, self-hosted, reported, unsafe]
cluster:
  version: 1.34.3
  controlPlanes: 1
  workers: 1
rollout:
  driver: cluster-api
  clusterApi: {management: self-hosted}
  to:
    preKubeadmCommands:
      - iptables --append OUTPUT --protocol tcp --match multiport --dports 8443,9443:9445 --jump REJECT
  correction:
    preKubeadmCommands: []
  stallAfter: 100s
expect:
  violation: [blast-radius, recovery]
  log: failed calling webhook
