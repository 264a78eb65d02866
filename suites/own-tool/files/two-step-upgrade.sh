#!/bin/bash
# Tries the new control plane as the old version, goes back, and then upgrades for good.
set -euo pipefail

on() { "$ROLLCAGE" machine exec cp1 -- sh -ec "$1" </dev/null; }
served() { kubectl get --raw /version | tr -d ' \n"'; }
await_server() { until [[ $(served) = *"gitVersion:v$1,"* ]] && kubectl get --raw /readyz; do sleep 1; done; }
old=$(served | sed 's/.*gitVersion:v\([^,]*\).*/\1/') new=$ROLLCAGE_TO_VERSION

# The API server is the first to go forward and the last to go back, since nothing may be newer than it.
emulate() {
  on "cd /etc/kubernetes; cp manifests/$1.yaml $1.old
    sed -e 's/:v$old/:v$new/' -e '/^    - $1/a\\    - --emulated-version=${old%.*}' $1.old >draft; mv draft manifests/$1.yaml"
}
roll_back() { on "cd /etc/kubernetes; mv $1.old manifests/$1.yaml"; }
await_program() { on "until crictl ps --name $1 --output json | grep -q ':v$2\"'; do sleep 1; done"; }
renewed() { kubectl get lease --namespace kube-system "$1" --output 'jsonpath={.spec.renewTime}'; }
await_leader() {
  local before
  before=$(renewed "$1")
  while [ "$(renewed "$1")" = "$before" ]; do sleep 1; done
}

emulate kube-apiserver
await_server "$new"
for program in kube-controller-manager kube-scheduler; do emulate $program && await_program $program "$new"; done

for program in kube-controller-manager kube-scheduler; do roll_back $program && await_program $program "$old"; done
roll_back kube-apiserver
await_server "$old"

"$ROLLCAGE" machine install cp1 kubeadm
# kubeadm first gives a Job 15 s to run, and these two have lost their leases with the API server.
for program in kube-controller-manager kube-scheduler; do await_leader $program; done
on "kubeadm upgrade apply --yes --etcd-upgrade=false v$new"
"$ROLLCAGE" machine install cp1 kubelet kubectl
on "systemctl restart kubelet"
until kubectl wait node/cp1 --for "jsonpath={.status.nodeInfo.kubeletVersion}=v$new"; do sleep 1; done
