apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: ledger, namespace: default}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: ledger}
