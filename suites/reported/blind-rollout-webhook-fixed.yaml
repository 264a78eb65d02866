# The twin of blind-rollout-webhook.yaml, which cites the report.
apiVersion: rollcage/v1
kind: Scenario
name: blind-rollout-webhook-fixed
description: The health gate keeps the old control plane while the new one cannot reach a webhook.
tags: [reported, fixed, webhook]
cluster:
  version: 1.34.3
  controlPlanes: 1
  workers: 1
rollout:
  to:
    apiServerArgs: {event-ttl: 2h}
  nodeStartupTimeout: 90s
faults:
  - inject:
      webhooks: {}
expect:
  outcome: halt
  log: "failed calling webhook"
