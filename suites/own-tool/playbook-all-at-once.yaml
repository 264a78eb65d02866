apiVersion: rollcage/v1
kind: Scenario
name: playbook-all-at-once
description: The same playbook without `serial` restarts two of three etcd members together. This must be caught.
tags: [exec, ansible, unsafe]
cluster:
  version: 1.33.4
  ssh: true
rollout:
  driver: exec
  command:
    - bash
    - -ec
    - ansible-playbook <(sed /serial:/d files/upgrade.yml) --extra-vars version=1.34.3
  to: {version: 1.34.3}
expect:
  maxOutage: 15s
  violation: quorum
  tolerate: [availability, blast-radius]
