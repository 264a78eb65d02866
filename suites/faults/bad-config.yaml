apiVersion: rollcage/v1
kind: Scenario
name: bad-config
description: One new machine has a failing command and the next an unknown API server flag, so the upgrade halts.
tags: [faults, config]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  to: {version: 1.34.3}
  nodeStartupTimeout: 90s
faults:
  - when: {event: machine-created, nth: 1}
    target: new-node
    inject:
      badConfig: {preKubeadmCommand: ehco hello}
  - when: {event: machine-created, nth: 2}
    target: new-nodes
    inject:
      badConfig:
        apiServerArgs: {no-such-flag: "true"}
expect:
  outcome: halt
  log: "unknown flag: --no-such-flag"
