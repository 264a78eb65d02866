# Report: kURL#5721.
# Differences: no kURL, and a later version. That has a binding for the report's group, so the certificate names another group that has none.
apiVersion: rollcage/v1
kind: Scenario
name: kubelet-client-unbound
description: kURL#5721. The API server's certificate for kubelets is renewed into a group that has no rights, so logs and exec fail.
tags: [reported, unsafe, exec]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
  driver: exec
  command:
    - sh
    - -ec
    - |
      "$ROLLCAGE" machine exec cp1 -- sh -ec '
        cd /etc/kubernetes/pki
        echo extendedKeyUsage=clientAuth >/tmp/usage
        openssl req -new -key apiserver-kubelet-client.key -subj /O=kubeadm:next-admins/CN=kube-apiserver-kubelet-client -out /tmp/request
        openssl x509 -req -in /tmp/request -CA ca.crt -CAkey ca.key -set_serial 5721 -days 365 -extfile /tmp/usage -out /tmp/renewed
        cat /tmp/renewed >apiserver-kubelet-client.crt
        crictl stop $(crictl ps --quiet --name kube-apiserver)
      '
      until kubectl --request-timeout 3s get --raw /readyz; do sleep 1; done
      kubectl --namespace kube-system logs etcd-cp1 --tail 1 || :
  stallAfter: 3m
checks:
  - name: certificate-is-new
    command: [sh, -c, '"$ROLLCAGE" machine exec cp1 -- sh -c "cd /etc/kubernetes/pki; [ apiserver-kubelet-client.crt -nt sa.pub ]"']
    at: end
expect:
  # The only API server restarts.
  maxOutage: 2m
  violation: node-works
  log: Forbidden (user=kube-apiserver-kubelet-client
