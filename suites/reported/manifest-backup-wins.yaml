# Report: kubernetes#129364.
# Differences: the edit is made by hand, and gives the scheduler a flag. In the report, etcd gets a new image.
apiVersion: rollcage/v1
kind: Scenario
name: manifest-backup-wins
description: kubernetes#129364. A manifest's backup is left beside it, and the kubelet runs the backup.
tags: [reported, unsafe, config, exec]
cluster:
  version: 1.33.4
  etcd: 3.5.16
  controlPlanes: 1
rollout:
  driver: exec
  command:
    - sh
    - -ec
    - |
      "$ROLLCAGE" machine exec cp1 -- sh -ec '
        cd /etc/kubernetes/manifests
        cp kube-scheduler.yaml kube-scheduler.yaml.backup
        sed "/- kube-scheduler\$/a\\    - --v=3" kube-scheduler.yaml.backup >/tmp/kube-scheduler.yaml
        cat /tmp/kube-scheduler.yaml >kube-scheduler.yaml
        # The kubelet may start the edited pod. It reads the whole folder every 20 s, and then the last file counts.
        sleep 30
        until running=$(pgrep -af "^kube-scheduler ") && ! echo "$running" | grep -qe --v=3; do sleep 1; done
        if grep -qe --v=3 kube-scheduler.yaml; then echo "the manifest has the flag, and the scheduler runs without it"; fi
      '
  to: {schedulerArgs: {v: 3}}
  stallAfter: 2m
expect:
  violation: preserved
  # The second manifest alone would break it.
  changes: static-pods/kube-scheduler
  log: the manifest has the flag, and the scheduler runs without it
