apiVersion: rollcage/v1
kind: Scenario
name: capi-upgrade
description: The stock controllers upgrade three control planes, adding a machine before they retire one.
tags: [cluster-api]
cluster:
  version: 1.33.4
rollout:
  driver: cluster-api
  to: {version: 1.34.3}
