# shellcheck shell=sh
# Turns a container of Rollcage's node image into one of an image that knows nothing of Rollcage.

# shellcheck disable=SC2016 # It is a part of the script that is edited.
sed -e 's|/etc/rollcage|/etc/node|g; s|{rollcage,earlier/pods}|node|; s|^registry=.*|registry=$(hostname -i)|' /usr/local/bin/boot-machine >/entry
chmod +x /entry
cd /usr/local/bin || exit
rm -r check-pod-network edit-api-server kubeadm report-software /etc/rollcage /usr/lib/systemd/system/kubelet.service.d/15-*
: >/etc/containerd/certs.d/_default/hosts.toml
sed -i 's|registry.rollcage.test|registry.k8s.io|' /etc/containerd/config.toml
containerd --log-level fatal &
until [ -S /run/containerd/containerd.sock ]; do kill -0 $!; sleep 0.1; done
ctr --namespace k8s.io images import --local --no-unpack /images.tar >/dev/null
kill $!
wait
rm /images.tar
mkdir /kind
kubeadm version --output short >/kind/version
