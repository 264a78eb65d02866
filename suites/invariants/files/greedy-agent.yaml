# Takes the VIP as soon as this machine's API server is ready, and never gives it up.
apiVersion: v1
kind: Pod
metadata: {name: greedy, namespace: kube-system}
spec:
  hostNetwork: true
  containers:
    - name: agent
      image: registry.rollcage.test/helper:1
      securityContext:
        capabilities: {add: [NET_ADMIN]}
      command:
        - /bin/busybox
        - sh
        - -c
        - |
          until curl --fail --silent --insecure https://127.0.0.1:6443/readyz; do sleep 0.5; done
          ip address add ${ROLLCAGE_VIP}/32 dev eth0
          exec sleep infinity
