#!/bin/sh
# Runs in the image, and leaves it as `kind build node-image` would.
ln -s /usr/lib/systemd/systemd /sbin/init
rm -f /etc/systemd/system/*.wants/* /lib/systemd/system/multi-user.target.wants/* /lib/systemd/system/local-fs.target.wants/* \
  /lib/systemd/system/sysinit.target.wants/systemd-tmpfiles-setup.service
systemctl --quiet enable kubelet containerd undo-mount-hacks
mkdir -p /etc/kubernetes/manifests
kubeadm version --output short >/kind/version
ctr oci spec >/etc/containerd/cri-base.json

containerd >/dev/null 2>&1 &
until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done
for archive in /kind/*.tar; do
  ctr --namespace k8s.io images import --label io.cri-containerd.pinned=pinned --no-unpack --local "$archive" >/dev/null
  rm "$archive"
done
kill $!
wait
