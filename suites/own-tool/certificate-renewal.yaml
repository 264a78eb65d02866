apiVersion: rollcage/v1
kind: Scenario
name: certificate-renewal
description: Certificates are renewed and nothing is restarted, so the scheduler and the controller manager keep the old ones.
tags: [exec, checks, unsafe]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: exec
  command: [files/renew-certificates.sh, --no-restart]
checks:
  - name: certificates-are-new
    command: [sh, -c, '"$ROLLCAGE" machine exec cp1 -- sh -c "cd /etc/kubernetes/pki; [ apiserver.crt -nt sa.pub ]"']
    at: end
expect:
  violation: preserved
