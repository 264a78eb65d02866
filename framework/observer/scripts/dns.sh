# shellcheck shell=bash
# Looks up a Service once a second from this machine's canary pod, with that pod's own resolver and domain.
# Prints 200 for an answer and 000 for none, as service.sh does, or `none` while there is no pod.

exec 3<> <(:)
while :; do
  [ -e "/proc/${pid:-none}" ] || pid=$(pgrep -o -f '^/bin/busybox httpd -f -p 8080 -h /etc$')
  domain=''
  while read -r key first _; do [ "$key" != search ] || domain=$first; done 2>/dev/null <"/proc/${pid:-none}/root/etc/resolv.conf"
  if [ -z "$domain" ]; then
    echo none
  elif timeout 1 nsenter --target "$pid" --net --mount /bin/busybox nslookup -type=a "webhook.$domain" >/dev/null 2>&1; then
    echo 200
  else
    [ ! -e "/proc/$pid" ] || echo 000
  fi
  echo || exit
  read -rt 1 -u 3
done
