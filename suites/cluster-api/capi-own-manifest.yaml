apiVersion: rollcage/v1
kind: Scenario
name: capi-own-manifest
description: A v1beta1 template with variables is converted and rolled by a release that stores v1beta2.
tags: [cluster-api, config]
cluster:
  version: 1.34.3
  controlPlanes: 1
rollout:
  driver: cluster-api
  clusterApi:
    controlPlane: files/template.yaml
    variables: {GREETING: hello}
  to:
    apiServerArgs: {event-ttl: 2h}
expect:
  log: cp2 says hello
