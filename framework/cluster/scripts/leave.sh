# shellcheck shell=sh
# Takes all of Rollcage's own off a node that it has not made.
# $1 marks its processes. $2 lists the paths where it may have written, and $3 what was there before, one to a line.

for file in /proc/[0-9]*/environ; do
  ! grep --no-messages --quiet --null-data --line-regexp "$1" "$file" || kill -KILL "$(echo "$file" | cut -d / -f 3)" || :
done
! systemctl is-active --quiet keep-logs || systemctl stop keep-logs

# shellcheck disable=SC2086 # These are patterns.
find $2 -depth 2>/dev/null | while read -r path; do
  printf '%s\n' "$3" | grep --quiet --fixed-strings --line-regexp "$path" || rm --force --dir "$path"
done
