#!/bin/bash
# renew-certificates.sh [--no-restart]: renews each control plane's certificates, and restarts what uses them.
set -euo pipefail

on() { "$ROLLCAGE" machine exec "$1" -- sh -ec "$2" </dev/null; }

for machine in $("$ROLLCAGE" machine list); do
  on "$machine" 'kubeadm certs renew all'
  [ $# = 0 ] || continue
  for component in kube-controller-manager kube-scheduler; do
    on "$machine" "crictl stop \$(crictl ps --quiet --name $component)"
    until on "$machine" "crictl ps --quiet --name $component | grep -q ."; do sleep 1; done
  done
done
