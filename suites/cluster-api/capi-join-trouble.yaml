apiVersion: rollcage/v1
kind: Scenario
name: capi-join-trouble
description: A joining machine is frozen, and later loses its token and the webhook.
tags: [cluster-api, machine, token, webhook]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  force: true
faults:
  - when: {event: learner-added}
    until: 5s
    inject:
      machine: {action: pause}
  - when: {event: node-registered}
    target: new-node
    inject:
      token: {action: delete}
  - when: {event: node-drained}
    target: new-node
    until: 10s
    inject:
      webhooks: {}
expect:
  outcome: complete
