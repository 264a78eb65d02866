#!/bin/bash
# What a new user types. CI makes the progress come as plain lines.
export CI=true PATH=$PATH:$HOME
mapfile -t arguments <arguments
mkdir -p out
id
# Debian's inotify limit is too low for the demo, which must say so before it starts.
rollcage run demo --out out/refused 2>&1 | grep -F 'sudo sysctl fs.inotify.max_user_instances=512' &&
  sudo sysctl fs.inotify.max_user_instances=512 &&
  rollcage doctor &&
  { [ ! -e node.tar ] || docker load --quiet --input node.tar; } &&
  rollcage run "${arguments[@]}" --out out/run
echo $? >out/status
