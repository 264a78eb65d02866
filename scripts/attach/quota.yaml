apiVersion: v1
kind: ResourceQuota
metadata: {name: none, namespace: default}
spec:
  hard: {pods: "0"}
