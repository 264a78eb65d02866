apiVersion: rollcage/v1
kind: Scenario
name: certificate-renewal-fixed
description: Certificates are renewed, and the components that read theirs only once are restarted.
tags: [exec, checks]
cluster:
  version: 1.33.4
  controlPlanes: 1
rollout:
  driver: exec
  command: [files/renew-certificates.sh]
checks:
  - name: certificates-are-new
    command: [sh, -c, '"$ROLLCAGE" machine exec cp1 -- sh -c "cd /etc/kubernetes/pki; [ apiserver.crt -nt sa.pub ]"']
    at: end
