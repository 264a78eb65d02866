# shellcheck shell=bash
# Follows a machine's components. It runs twice a second, so it starts no process unless something has changed.
#
#   state NAME=PROCESS:HEALTHY:MANIFEST…   on a change
#   joined yes|no                          on a change: whether kubeadm's files are there, which `kubeadm reset` removes
#   waited NANOSECONDS                     every 2 s: the longest that a component has waited for the processor

names=(etcd kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubelet containerd)
declare -A ports=([kube-controller-manager]=10257 [kube-scheduler]=10259) paths=([kube-controller-manager]=healthz [kube-scheduler]=readyz)
declare -A pids passed texts digests waits

# Sets `process` and `state` from /proc/$1/stat, if that is the program $2. The kernel keeps 15 letters of a name.
identify() {
  local fields
  read -ra fields <"/proc/$1/stat" && [ "${fields[1]}" = "(${2:0:15})" ] && [ "${fields[2]}" != Z ] || return
  process=$1-${fields[21]} state=${fields[2]}
}

find_processes() {
  local file command name parent fields
  for file in /proc/[0-9]*/comm; do
    read -r command <"$file" || continue
    for name in "$@"; do
      [ "$command" = "${name:0:15}" ] || continue
      # A child has its parent's name until it has become another program.
      read -ra fields <"${file%comm}stat" && read -r parent <"/proc/${fields[3]}/comm" && [ "$parent" = "$command" ] && continue
      pids[$name]=${file//[^0-9]/}
    done
  done
}

# A release that lacks the path refuses the request, which shows that it serves all the same.
passes_check() {
  local word address=127.0.0.1 port=${ports[$1]} status
  while read -rd '' word; do
    case $word in
      --secure-port=*) port=${word#*=} ;;
      --bind-address=[1-9]*) address=${word#*=} ;;
    esac
  done <"/proc/${pids[$1]}/cmdline"
  [ "$port" != 0 ] || return 0
  status=$(curl -sko /dev/null -w '%{http_code}' --noproxy '*' --max-time 1 "https://$address:$port/${paths[$1]}")
  [[ $status == [2-4]* ]]
}

digest_manifest() {
  local text=''
  IFS= read -rd '' text <"/etc/kubernetes/manifests/$1.yaml"
  [ "$text" != "${texts[$1]}" ] || return
  texts[$1]=$text digests[$1]=${text:+$(grep -v ' # fault-[0-9]*$' <<<"$text" | sha256sum | cut -c -12)}
}

report_wait() {
  local name file waited sum most=0
  for name in etcd kube-apiserver kubelet containerd; do
    sum=0
    for file in "/proc/${pids[$name]:-none}"/task/*/schedstat; do
      read -r _ waited _ <"$file" && ((sum += waited))
    done
    waited=$((sum - ${waits[$name${pids[$name]}]:-0}))
    waits[$name${pids[$name]}]=$sum
    ((waited < most)) || most=$waited
  done
  # A process keeps as many threads in the queue as there are processors, and they all wait at once.
  echo "waited $((most / processors))"
}

processors=$(nproc)
exec 2>/dev/null 3<> <(:)
for ((tick = 0; ; tick++)); do
  missing=()
  for name in "${names[@]}"; do identify "${pids[$name]:-none}" "$name" || missing+=("$name"); done
  [ ${#missing[@]} = 0 ] || find_processes "${missing[@]}"
  joined=no
  [ ! -e /etc/kubernetes/pki/ca.crt ] && [ ! -e /var/lib/kubelet/config.yaml ] || joined=yes
  [ $joined = "${was_joined:-}" ] || echo "joined $joined" || exit
  was_joined=$joined
  line=state
  for name in "${names[@]}"; do
    process='' healthy=''
    if identify "${pids[$name]:-none}" "$name" && [ "$state" != T ]; then
      if [ -z "${ports[$name]}" ] || [ "${passed[$name]}" = "$process" ] || passes_check "$name"; then
        passed[$name]=$process healthy=yes
      fi
    fi
    digest_manifest "$name"
    line+=" $name=$process:$healthy:${digests[$name]}"
  done
  [ "$line" = "${said:-}" ] || echo "$line" || exit
  said=$line
  ((tick % 4)) || report_wait || exit
  read -rt 0.5 -u 3
done
