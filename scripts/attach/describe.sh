# shellcheck shell=sh
# Prints what a run could leave behind on a node, and in the API if the node is a control plane.

find /etc /usr/local /var/tmp /var/log /run -maxdepth 3 ! -path '/var/log/pods/*' ! -path '/var/log/containers/*' \
  ! -path '/run/containerd/*' ! -path '/run/netns*' ! -path '/run/systemd/*' ! -path '/var/log/journal/*'
find /etc/kubernetes -type f -exec sha256sum {} +
ctr --namespace k8s.io images list --quiet
nft list tables
grep --no-messages --files-with-matches ROLLCAGE /proc/[0-9]*/environ || :
pgrep --list-name --runstates T || :
[ -e /etc/kubernetes/admin.conf ] || exit 0
export KUBECONFIG=/etc/kubernetes/admin.conf
kinds=$(kubectl api-resources --verbs list,create --output name | grep -v -e ^events -e ^leases | paste -sd ,)
kubectl get --all-namespaces --output name "$kinds" 2>/dev/null
kubectl get nodes --output 'jsonpath={range .items[*]}{.metadata.name} {.spec}{"\n"}{end}'
