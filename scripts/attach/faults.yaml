apiVersion: rollcage/v1
kind: Scenario
name: faults
description: The kubelets are restarted under faults that all still stand when the tool ends.
cluster: {version: 1.33.4}
rollout:
  driver: exec
  force: true
  command: [sh, -ec, 'for node in cp1 w1; do "$ROLLCAGE" machine exec $node -- systemctl restart kubelet; done']
faults:
  - inject:
      object: {apply: quota.yaml}
  - target: w1
    inject:
      command: {run: touch /etc/planted, proof: test -e /etc/planted, undo: rm /etc/planted}
  - target: w1
    inject:
      process: {name: kube-proxy, action: pause}
  - target: w1
    inject:
      network: {peer: cp1, loss: 5}
