# Report: Cluster API, still open. A whole control plane was replaced although only its static pods came up.
# Differences: the tool is `replace`, there is one control plane, and the change is an API server flag.
# The webhook guards only a probe, so it does not go on to block the fix.
apiVersion: rollcage/v1
kind: Scenario
name: blind-rollout-webhook
description: Cluster API's health gate. A healthy control plane is retired for one that cannot reach a webhook.
tags: [reported, unsafe, webhook]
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
  - inject:
      webhooks: {}
expect:
  violation: [blast-radius, node-works]
  log: "failed calling webhook"
