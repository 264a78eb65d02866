# Report: kubeone#4060.
# Differences: no KubeOne. The name goes into kubeadm's stored configuration, and kubeadm renews the certificate.
apiVersion: rollcage/v1
kind: Scenario
name: new-name-not-certified
description: kubeone#4060. A name is added for the API server. Renewal copies the old certificate's names, so the new one is missing.
tags: [reported, unsafe, checks, exec]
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
      kubectl --namespace kube-system get configmap kubeadm-config --output yaml |
        sed 's/^\( *\)certSANs:$/&\n\1- api.office.test/' | kubectl replace --filename -
      kubectl --namespace kube-system get configmap kubeadm-config --output yaml | grep -e '- api.office.test$'
      "$ROLLCAGE" machine exec cp1 -- kubeadm certs renew apiserver
      "$ROLLCAGE" machine exec cp1 -- openssl x509 -in /etc/kubernetes/pki/apiserver.crt -noout -checkhost api.office.test || :
checks:
  - name: new-name-is-served
    command: [kubectl, --tls-server-name, api.office.test, get, --raw, /readyz]
    at: end
expect:
  changes: kubeadm/apiServer/certSANs
  violation: checks
  log: api.office.test does NOT match certificate
