apiVersion: rollcage/v1
kind: Scenario
name: own-faults
description: A disruption budget blocks the drain until it is healed, beside a command and a deletion of the user's own.
tags: [faults, object, command, checks]
cluster:
  version: 1.34.3
  controlPlanes: 1
  manifests: [files/shop.yaml]
rollout:
  to:
    schedulerArgs: {v: 2}
  nodeStartupTimeout: 1m
faults:
  - inject:
      object: {apply: files/no-disruption.yaml}
  - until: 10s
    inject:
      object: {delete: {kind: PodDisruptionBudget, name: webhook, namespace: rollcage}}
  - target: cp1
    until: 10s
    inject:
      command: {run: chmod 0 /usr/sbin/nft, proof: "! nft --version", undo: chmod 755 /usr/sbin/nft}
checks:
  - name: shop-answers
    http: {service: shop/web, path: /hostname}
    at: throughout
    maxOutage: 15s
expect:
  outcome: halt
