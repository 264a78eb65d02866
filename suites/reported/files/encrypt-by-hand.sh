#!/bin/sh
# Turns encryption on in the API server's manifest alone, so that kubeadm knows nothing of it. Then writes a Secret.
set -eu
flag=--encryption-provider-config=/etc/kubernetes/pki/at-rest.yaml
"$ROLLCAGE" machine exec cp1 -- sh -ec "
  sed '/^    - kube-apiserver/a\\    - $flag' /etc/kubernetes/manifests/kube-apiserver.yaml >/etc/kubernetes/draft
  mv /etc/kubernetes/draft /etc/kubernetes/manifests/kube-apiserver.yaml"
until kubectl get pod --namespace kube-system kube-apiserver-cp1 --output yaml | grep -q -e "$flag"; do sleep 1; done
kubectl create secret generic ledger --from-literal balance=12
