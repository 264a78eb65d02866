apiVersion: rollcage/v1
kind: Scenario
name: join-trouble
description: Joining machines lose their tokens, their packets in one direction, and the webhook.
tags: [faults, token, network, webhook]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  to: {controlPlanes: 3}
faults:
  - when: {event: learner-added, nth: 1}
    target: new-node
    inject:
      token: {action: delete}
  - when: {event: node-ready, nth: 1}
    target: new-node
    inject:
      webhooks: {}
    until: 15s
  - when: {event: images-pulled, nth: 2}
    target: new-node
    inject:
      token: {action: expire}
  - when: {event: images-pulled, nth: 2}
    inject:
      network: {direction: in, loss: 10%}
    until: 10s
  - when: {event: node-ready, nth: 2}
    inject:
      network: {peer: cp1, port: 2380, direction: out}
    until: 6s
expect:
  outcome: complete
