# shellcheck shell=sh
# Prints each manifest and each control-plane process, as its kind and its text, both ended by a NUL.

for file in /etc/kubernetes/manifests/*; do
  [ ! -f "$file" ] || { printf 'manifest\0' && cat "$file" && printf '\0'; }
done
for pid in $(pgrep -x 'etcd|kube-(apiserver|controller|scheduler)'); do
  printf 'process\0%s\0' "$(tr '\0' '\1' <"/proc/$pid/cmdline")"
done
