# shellcheck shell=bash
# Answers one HTTP request on its standard input, by handing it to Rollcage, which the managers may have no route to.
# It writes `FILE PATH` to /run/calls/log. The body is in FILE.request, and the answer comes through the pipe FILE.

export LC_ALL=C
read -r _ path _
while read -r name value && [ -n "$value" ]; do
  [ "${name,,}" != content-length: ] || length=${value%$'\r'}
done
call=/run/calls/$$
trap 'rm -f "$call" "$call.request"' EXIT
head --bytes "${length:-0}" >"$call.request"
mkfifo "$call"
echo "$call $path" >>/run/calls/log
body=$(timeout 30 cat "$call") || exit
printf 'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %s\r\nConnection: close\r\n\r\n%s' ${#body} "$body"
