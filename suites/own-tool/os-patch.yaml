apiVersion: rollcage/v1
kind: Scenario
name: os-patch
description: A machine is patched and rebooted over ssh, and the application answers afterwards.
tags: [exec, ansible, checks]
cluster:
  version: 1.33.4
  controlPlanes: 1
  ssh: true
  setup:
    - [kubectl, apply, --filename, files/shop.yaml]
rollout:
  driver: exec
  command:
    - sh
    - -ec
    - |
      ssh cp1 sudo touch /etc/patched /run/reboot-required
      ansible control_plane --become --module-name reboot
      until kubectl get --raw /readyz; do sleep 1; done
checks:
  - name: shop-answers
    http: {service: shop/web, path: /hostname}
  - name: patched-and-rebooted
    command: [ssh, cp1, test -e /etc/patched -a ! -e /run/reboot-required]
    at: end
expect:
  # The only machine reboots, with every pod on it.
  maxOutage: 2m
  maxServiceOutage: 2m
  maxDnsOutage: 2m
