# Runs each shard in a pod that has a Docker engine of its own. docs/qualifying.md has the steps.
apiVersion: batch/v1
kind: Job
metadata: {name: rollcage}
spec:
  completionMode: Indexed
  completions: 2    # the number of shards, as in SHARDS
  parallelism: 1    # at most one for every two free cores
  # A pod that is lost, or whose environment fails, resumes its shard. A verdict is never tried again.
  backoffLimitPerIndex: 1
  podFailurePolicy:
    rules:
      - action: FailIndex
        onExitCodes: {operator: In, values: [1, 2, 4]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 180
      containers:
        - name: rollcage
          image: example.com/rollcage-job:1
          args: [smoke]    # as for `rollcage run`
          env: [{name: SHARDS, value: "2"}]
          securityContext: {privileged: true}
          resources:
            requests: {cpu: 2, memory: 4Gi}
          volumeMounts:
            - {name: results, mountPath: /results}
            - {name: docker, mountPath: /var/lib/docker}
      volumes:
        - {name: results, persistentVolumeClaim: {claimName: rollcage-results}}
        - {name: docker, emptyDir: {}}
