#!/bin/bash
# rotate-key.sh [--no-rewrite]: moves a lone control plane's Secrets to a new encryption key, and drops the old one.
set -euo pipefail

on() { "$ROLLCAGE" machine exec cp1 -- sh -ec "$1" </dev/null; }

# configure SED-SCRIPT: edits the keys, and restarts the API server.
configure() {
  on "sed -i '$1' /etc/kubernetes/encryption.yaml; crictl stop \$(crictl ps --quiet --name kube-apiserver)"
  until kubectl get --raw /livez >/dev/null 2>&1; do sleep 1; done
}

configure "/name: old/i\\            - {name: new, secret: $(head -c 32 /dev/urandom | base64)}"
[ $# != 0 ] || kubectl get secrets --all-namespaces --output json | kubectl replace --filename -
configure '/name: old/d'
