# shellcheck shell=sh
# Prints a few metrics of each of Cluster API's managers that runs here, each line as `MANAGER PROCESS METRIC VALUE`.

wanted='^(rest_client_requests_total|workqueue_depth|controller_runtime_(active_workers|reconcile_total)|capi_cluster_cache_connection_up)[{]'
for pid in $(pgrep -f '^[a-z]*-manager '); do
  words=$(tr '\0' ' ' <"/proc/$pid/cmdline") || continue
  address=${words#*--diagnostics-address=}
  set --
  [ "$(readlink "/proc/$pid/ns/net")" = "$(readlink /proc/self/ns/net)" ] || set -- nsenter --target "$pid" --net
  "$@" curl --silent --noproxy '*' --max-time 3 "http://${address%% *}/metrics" | grep -E "$wanted" | sed "s/^/${words%% *} $pid /"
done
