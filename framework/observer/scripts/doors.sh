# shellcheck shell=sh
# Prints "NAME VALUE" for what can be seen only from a machine. $1 is its address, and $2 a token that has no rights.

knock() {
  name=$1
  shift
  case $(curl --silent --insecure --noproxy '*' --max-time 3 --output /dev/null --write-out '%{http_code}' "$@") in
    2*) echo "access/$name allowed" ;;
    *) echo "access/$name refused" ;;
  esac
}
knock kubelet/anonymous "https://$1:10250/pods"
knock kubelet/any-service-account --header "Authorization: Bearer $2" "https://$1:10250/pods"
knock kubelet/read-only-port "http://$1:10255/pods"

for unit in kubelet containerd; do
  [ ! -e "/etc/systemd/system/multi-user.target.wants/$unit.service" ] || echo "units/$unit enabled"
done
cd /etc/kubernetes || exit
for file in kubelet.conf admin.conf controller-manager.conf scheduler.conf; do
  [ -e $file ] || continue
  if kubectl --kubeconfig $file --request-timeout 5s get --raw /api >/dev/null 2>&1; then
    echo "access/$file allowed"
  else
    echo "access/$file refused"
  fi
done
[ -e manifests/kube-apiserver.yaml ] || exit 0

! systemctl is-active --quiet vip@agent || echo "units/vip@agent active"
for file in pki/ca.key pki/sa.key pki/front-proxy-ca.key pki/etcd/ca.key; do
  [ ! -s $file ] || echo "files/etc/kubernetes/$file present"
done
# Every port that etcd listens on, whatever its flags call it.
for port in $(ss --no-header --listening --tcp --processes | awk '/"etcd"/ { sub(/.*:/, "", $4); print $4 }' | sort -u); do
  for scheme in http https; do
    knock "etcd/$scheme-$port" --data '{"key":"AA=="}' "$scheme://$1:$port/v3/kv/range" | grep allowed
  done
done

# These two read their certificate only when they start. The API server reads its own again by itself.
for program in controller-manager scheduler; do
  pid=$(pgrep -o -f "^kube-$program ") || continue
  started=$(($(date +%s) - $(ps -o etimes= -p "$pid")))
  shown=/run/rollcage-$program-$pid
  [ "$(stat -c %Y $program.conf)" -gt $((started + 2)) ] || grep client-certificate $program.conf >"$shown"
  if [ -e "$shown" ] && grep client-certificate $program.conf | cmp -s - "$shown"; then state=yes; else state=no; fi
  echo "certificates/kube-$program/in-use $state"
done

served=$(curl --silent --insecure --noproxy '*' --max-time 3 --output /dev/null --write-out '%{certs}' "https://$1:6443/")
echo "$served" | grep -m 1 'Subject Alternative Name' | grep -oE '(DNS|IP Address):[^, ]+' |
  sed 's|^[^:]*:\(.*\)|certificates/kube-apiserver/\1 present|'
if echo "$served" | grep -qF "$(sed -n 3p pki/apiserver.crt)"; then state=yes; else state=no; fi
echo "certificates/kube-apiserver/in-use $state"
expiry=$(echo "$served" | sed -n 's/^Expire date://p' | head -n 1)
[ "$(date --date "$expiry" +%s)" -lt "$(date --date '30 days' +%s)" ] || echo "certificates/kube-apiserver/lifetime a-month-or-more"
