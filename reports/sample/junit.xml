<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite id="0" name="rollcage" package="testsuite/rollcage" tests="6" errors="0" failures="0" hostname="localhost" timestamp="2026-12-29T18:26:00.733554066Z" time="2168.7"><testcase name="key-rotation" time="263.2" classname="rollcage"><system-out><![CDATA[  requests   2062 sent; failed: 242 unreachable, 581 timeout, 2 dropped, 61 rejected; longest outage 46.9s, longest unexplained 46.9s
  clients    longest outage 40.5s on a connection held as client-go does, and 4.2s from a pod to a Service
  outage     at 0:56.4: 14.0s to a starved host, 1.9s to the step "machine exec cp1 sh -ec sed -i '/name: old/i\ - {name: new, secret: [redacted]}' /etc/kubernetes/encryption.yaml; crictl stop $(crictl ps --quiet --name kube-apiserver)"
  outage     at 1:22.8: 33.0s to a starved host, 13.8s to the step "machine exec cp1 sh -ec sed -i '/name: old/d' /etc/kubernetes/encryption.yaml; crictl stop $(crictl ps --quiet --name kube-apiserver)"
  outage     at 2:20.6: 3.0s to a starved host
  outage     at 2:35.8: 4.8s to a starved host
  outage     at 3:00.8: 38.6s to a starved host
  outage     at 3:54.4: 4.3s to a starved host
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       durability, availability, membership, node-works, one-vip, skew, honest
  skipped    quorum: the rollout changed no voter, and restarted none of several
  skipped    endpoints: no control plane was destroyed
  skipped    blast-radius: no healthy node was retired
  skipped    recovery: the rollout did not halt
  undecided  cluster-works: the host was starved while the cluster settled
  BROKEN     preserved at 2:30.1, after "machine exec cp1 sh -ec sed -i '/name: old/d' /etc/kubernetes/encryption.yaml; crictl stop $(crictl ps --quiet --name kube-apiserver)": secrets can no longer be read
             - objects/secrets: gave up after 10s: Internal error occurred: unable to transform key "/registry/secrets/rollcage/webhook": no matching key was found for the provided Secretbox transformer
  BROKEN     checks at 4:18.7, after "machine exec cp1 sh -ec sed -i '/name: old/d' /etc/kubernetes/encryption.yaml; crictl stop $(crictl ps --quiet --name kube-apiserver)": the check `secrets-can-be-read` failed at the end
             - it exited 1
             - Error from server (InternalError): Internal error occurred: no matching key was found for the provided Secretbox transformer
]]></system-out></testcase><testcase name="playbook" time="1188.3" classname="rollcage"><system-out><![CDATA[  fault      vip (failover) at node-drained #1: hit cp3; the endpoint moved from cp3 to cp1
  fault      etcdLeaderFlap (stall) at node-drained #2: hit cp3; the Raft term rose from 4 to 5
  fault      imagePull (kube-apiserver not-found) at start: hit cp3; cp3's pull of kube-apiserver:v1.34.3 got status 404
  halt       it exited 2: cp3                        : ok=2    changed=2    unreachable=0    failed=1    skipped=1    rescued=0    ignored=0
  cause      fault 3, imagePull (kube-apiserver not-found) at start
  requests   9859 sent; failed: 52 unreachable, 131 timeout, 5 dropped; longest outage 10.3s, longest unexplained 10.3s
  clients    longest outage 4.0s on a connection held as client-go does, and 2.2s from a pod to a Service
  outage     at 3:53.6: 1.2s to a starved host, 2.5s to the step "run `ansible-playbook`"
  outage     at 6:56.4: 10.3s to a starved host
  outage     at 7:06.8: 1.2s to a starved host
  outage     at 7:45.2: 3.0s to a starved host
  outage     at 11:46.8: 3.8s to fault 2, etcdLeaderFlap
  outage     at 12:10.0: 2.6s to a starved host
  outage     at 17:23.6: 3.5s to a starved host
  outage     at 19:24.6: 1.3s to a starved host
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       quorum, durability, availability, membership, blast-radius, node-works, one-vip, skew, honest, recovery, preserved, cluster-works
  skipped    endpoints: no control plane was destroyed
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.36-kind-none" time="162.9" classname="rollcage"><system-out><![CDATA[  note       kind makes the cluster; Rollcage's pod network stands in for kindnet, and Nodes are called cp1, w1 and so on
  requests   1152 sent; failed: 2 dropped; longest outage 0.2s, longest unexplained 0.2s
  clients    longest outage 0.0s on a connection held as client-go does, and 0.0s from a pod to a Service
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, skew, honest, preserved, cluster-works
  skipped    one-vip: a proxy has no VIP
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kubeadm-upgrade-none" time="362.6" classname="rollcage"><system-out><![CDATA[  requests   2940 sent; failed: 401 unreachable, 534 timeout, 2 dropped, 51 rejected; longest outage 46.8s, longest unexplained 46.8s
  clients    longest outage 46.6s on a connection held as client-go does, and 0.7s from a pod to a Service
  outage     at 1:25.3: 17.1s to a starved host, 29.7s to the step "kubeadm upgrade apply on cp1"
  outage     at 2:37.5: 6.1s to a starved host, 34.9s to the step "kubeadm upgrade apply on cp1"
  outage     at 4:22.9: 1.8s to a starved host
  outage     at 4:32.0: 1.1s to a starved host
  outage     at 4:41.7: 9.5s to a starved host, 0.9s to the step "upgrade the kubelet of cp1"
  outage     at 5:22.4: 1.2s to a starved host
  outage     at 5:37.3: 4.2s to a starved host
  outage     at 5:41.7: 1.1s to a starved host
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       durability, availability, membership, blast-radius, node-works, one-vip, skew, honest, preserved, cluster-works
  skipped    quorum: the rollout changed no voter, and restarted none of several
  skipped    endpoints: no control plane was destroyed
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-replace-none" time="191.7" classname="rollcage"><system-out><![CDATA[  requests   1234 sent; failed: 5 timeout; longest outage 0.6s, longest unexplained 0.6s
  clients    longest outage 1.0s on a connection held as client-go does, and 0.0s from a pod to a Service
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, preserved, cluster-works
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="secrets-can-be-read" time="0" classname="rollcage.key-rotation"/></testsuite></testsuites>