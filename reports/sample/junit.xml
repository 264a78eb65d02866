<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite id="0" name="rollcage" package="testsuite/rollcage" tests="13" errors="0" failures="1" hostname="localhost" timestamp="2026-12-30T09:08:01.276477579Z" time="6947.3"><testcase name="release-1.36-replace-none" time="448.7" classname="rollcage"><system-out><![CDATA[  requests   3162 sent; failed: 3 timeout, 3 dropped; longest outage 0.9s, longest unexplained 0.9s
  clients    longest outage 1.0s on a connection held as client-go does, and 0.6s from a pod to a Service
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, preserved, cluster-works
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.36-replace-demo" time="460.8" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      etcdLeaderFlap (stall) at learner-added #1: hit cp1, cp2; the Raft term rose from 4 to 5
  fault      vip (failover) at node-drained #1: hit cp1; the endpoint moved from cp1 to cp4
  fault      imagePull (kube-apiserver not-found) at member-removed #1: hit cp5, cp6; cp5's pull of kube-apiserver:v1.36.8 got status 404
  halt       cp6 did not come up: cannot pull kube-apiserver: exit 1: ctr: failed to resolve image: registry.rollcage.test/kube-apiserver:v1.36.8: not found
  cause      fault 3, imagePull (kube-apiserver not-found) at member-removed #1
  requests   3792 sent; failed: 26 timeout, 1 dropped; longest outage 3.4s, longest unexplained 0.0s
  clients    longest outage 3.4s on a connection held as client-go does, and 0.0s from a pod to a Service
  outage     at 1:25.9: 3.3s to fault 1, etcdLeaderFlap
  outage     at 1:31.9: 1.1s to fault 1, etcdLeaderFlap
  outage     at 2:25.7: 1.1s to fault 2, vip
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, recovery, preserved, cluster-works
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.36-kubeadm-upgrade-none" time="738.1" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 2 h old; --fresh builds it anew
  requests   6551 sent; failed: 131 timeout; longest outage 4.6s, longest unexplained 4.6s
  clients    longest outage 5.0s on a connection held as client-go does, and 1.1s from a pod to a Service
  outage     at 1:40.6: 1.2s to a starved host, 3.0s to the step "kubeadm upgrade apply on cp1"
  outage     at 5:08.8: 0.7s to a starved host, 3.7s to the step "kubeadm upgrade node on cp2"
  outage     at 8:39.6: 1.0s to a starved host, 3.5s to the step "kubeadm upgrade node on cp3"
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       quorum, durability, availability, membership, blast-radius, node-works, one-vip, skew, honest, preserved, cluster-works
  skipped    endpoints: no control plane was destroyed
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.36-kubeadm-upgrade-demo" time="790.8" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      etcdLeaderFlap (stall) at upgrade-started #1: hit cp1, cp2; the Raft term rose from 4 to 5
  fault      vip (failover) at node-drained #1: hit cp3; the endpoint moved from cp3 to cp2
  fault      imagePull (kube-apiserver not-found) at upgrade-started #2: hit cp2; cp2's pull of kube-apiserver:v1.36.8 got status 404
  halt       cannot upgrade cp2: `kubeadm upgrade node`: exit 1: [ERROR ImagePull]: failed to pull image registry.rollcage.test/kube-apiserver:v1.36.8: failed to pull image registry.rollcage.test/kube-apiserver:v1.36.8: rpc error: code = NotFound desc = failed to pull and unpack image "registry.rollcage.test/kube-apiserver:v1.36.8": failed to resolve image: registry.rollcage.test/kube-apiserver:v1.36.8: not found
             error: error execution phase preflight: preflight checks failed
  cause      fault 3, imagePull (kube-apiserver not-found) at upgrade-started #2
  requests   7032 sent; failed: 97 timeout, 1 dropped; longest outage 3.8s, longest unexplained 3.8s
  clients    longest outage 4.0s on a connection held as client-go does, and 0.2s from a pod to a Service
  outage     at 1:26.2: 3.3s to fault 1, etcdLeaderFlap
  outage     at 1:32.2: 1.4s to fault 1, etcdLeaderFlap
  outage     at 1:46.8: 0.7s to a starved host, 3.0s to the step "kubeadm upgrade apply on cp1"
  outage     at 4:43.2: 1.4s to fault 2, vip
  outage     at 5:41.6: 0.5s to a starved host, 3.1s to the step "kubeadm upgrade node on cp2"
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       quorum, durability, availability, membership, blast-radius, node-works, one-vip, skew, honest, recovery, preserved, cluster-works
  skipped    endpoints: no control plane was destroyed
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.36-kind-none" time="405.5" classname="rollcage"><system-out><![CDATA[  note       kind makes the cluster; Rollcage's pod network stands in for kindnet, and Nodes are called cp1, w1 and so on
  requests   2870 sent; failed: 8 timeout, 5 dropped; longest outage 1.8s, longest unexplained 1.8s
  clients    longest outage 3.1s on a connection held as client-go does, and 0.0s from a pod to a Service
  outage     at 4:50.4: 1.8s to a starved host
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, skew, honest, preserved, cluster-works
  skipped    one-vip: a proxy has no VIP
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.36-kind-demo" time="366.9" classname="rollcage"><system-out><![CDATA[  note       kind makes the cluster; Rollcage's pod network stands in for kindnet, and Nodes are called cp1, w1 and so on
  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      etcdLeaderFlap (stall) at learner-added #1: hit cp1, cp3; the Raft term rose from 4 to 5
  fault      vip (failover) at node-drained #1: hit cp1; the endpoint moved from cp1 to cp2, cp3, cp4
  fault      imagePull (kube-apiserver not-found) at member-removed #1: hit cp5, cp6; cp5's pull of kube-apiserver:v1.36.8 got status 404
  halt       cp6 did not come up: cannot pull kube-apiserver: exit 1: ctr: failed to resolve image: registry.rollcage.test/kube-apiserver:v1.36.8: not found
  cause      fault 3, imagePull (kube-apiserver not-found) at member-removed #1
  requests   2745 sent; failed: 14 timeout, 9 dropped; longest outage 1.8s, longest unexplained 0.0s
  clients    longest outage 3.0s on a connection held as client-go does, and 0.0s from a pod to a Service
  outage     at 1:41.6: 1.3s to fault 1, etcdLeaderFlap
  outage     at 1:47.4: 1.7s to fault 1, etcdLeaderFlap
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, skew, honest, recovery, preserved, cluster-works
  skipped    one-vip: a proxy has no VIP
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-replace-none" time="438.3" classname="rollcage"><system-out><![CDATA[  requests   3023 sent; failed: 8 timeout, 2 dropped; longest outage 1.7s, longest unexplained 1.7s
  clients    longest outage 0.6s on a connection held as client-go does, and 0.0s from a pod to a Service
  outage     at 6:54.1: 1.7s to a starved host
  outage     at 6:55.9: 1.7s to a starved host
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, preserved, cluster-works
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-replace-demo" time="456.3" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      etcdLeaderFlap (stall) at learner-added #1: hit cp1, cp2; the Raft term rose from 4 to 5
  fault      vip (failover) at node-drained #1: hit cp1; the endpoint moved from cp1 to cp3
  fault      imagePull (kube-apiserver not-found) at member-removed #1: hit cp5, cp6; cp5's pull of kube-apiserver:v1.37.3 got status 404
  halt       cp6 did not come up: cannot pull kube-apiserver: exit 1: ctr: failed to resolve reference "registry.rollcage.test/kube-apiserver:v1.37.3": registry.rollcage.test/kube-apiserver:v1.37.3: not found
  cause      fault 3, imagePull (kube-apiserver not-found) at member-removed #1
  requests   3524 sent; failed: 93 timeout, 4 dropped; longest outage 4.8s, longest unexplained 4.0s
  clients    longest outage 5.1s on a connection held as client-go does, and 0.5s from a pod to a Service
  outage     at 2:01.6: 4.0s to fault 1, etcdLeaderFlap
  outage     at 2:07.6: 4.8s to fault 1, etcdLeaderFlap
  outage     at 2:13.8: 4.0s to a starved host
  outage     at 7:14.2: 2.0s to a starved host
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, recovery, preserved, cluster-works
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kubeadm-upgrade-none" time="809.6" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 1 h old; --fresh builds it anew
  requests   7214 sent; failed: 73 timeout; longest outage 4.0s, longest unexplained 4.0s
  clients    longest outage 4.5s on a connection held as client-go does, and 1.8s from a pod to a Service
  outage     at 1:43.3: 0.5s to a starved host, 2.2s to the step "kubeadm upgrade apply on cp1"
  outage     at 5:16.9: 1.1s to a starved host, 2.8s to the step "kubeadm upgrade node on cp2"
  outage     at 13:17.3: 2.5s to a starved host
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       quorum, durability, availability, membership, blast-radius, node-works, one-vip, skew, honest, preserved, cluster-works
  skipped    endpoints: no control plane was destroyed
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kubeadm-upgrade-demo" time="817.3" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 1 h old; --fresh builds it anew
  fault      etcdLeaderFlap (stall) at upgrade-started #1: hit cp1, cp3; the Raft term rose from 4 to 5
  fault      vip (failover) at node-drained #1: hit cp2; the endpoint moved from cp2 to cp1
  fault      imagePull (kube-apiserver not-found) at upgrade-started #2: hit cp2; cp2's pull of kube-apiserver:v1.37.3 got status 404
  halt       cannot upgrade cp2: `kubeadm upgrade node`: exit 1: [ERROR ImagePull]: failed to pull image registry.rollcage.test/kube-apiserver:v1.37.3: failed to pull image registry.rollcage.test/kube-apiserver:v1.37.3: rpc error: code = NotFound desc = failed to pull and unpack image "registry.rollcage.test/kube-apiserver:v1.37.3": failed to resolve image: registry.rollcage.test/kube-apiserver:v1.37.3: not found
             error: error execution phase preflight: preflight checks failed
  cause      fault 3, imagePull (kube-apiserver not-found) at upgrade-started #2
  requests   7296 sent; failed: 19 unreachable, 147 timeout, 3 dropped; longest outage 5.5s, longest unexplained 5.5s
  clients    longest outage 6.0s on a connection held as client-go does, and 2.1s from a pod to a Service
  outage     at 1:23.9: 3.1s to fault 1, etcdLeaderFlap
  outage     at 1:29.9: 1.0s to fault 1, etcdLeaderFlap
  outage     at 1:44.5: 0.6s to a starved host, 2.9s to the step "kubeadm upgrade apply on cp1"
  outage     at 4:27.5: 1.2s to fault 2, vip
  outage     at 4:34.1: 2.2s to a starved host
  outage     at 5:28.7: 1.7s to a starved host
  outage     at 5:38.3: 1.5s to a starved host, 3.9s to the step "kubeadm upgrade node on cp2"
  outage     at 12:58.9: 3.9s to a starved host
  outage     at 13:07.5: 1.0s to a starved host
  outage     at 13:18.7: 1.8s to a starved host
  outage     at 13:24.9: 3.1s to a starved host
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       quorum, durability, availability, membership, blast-radius, node-works, one-vip, skew, honest, recovery, preserved, cluster-works
  skipped    endpoints: no control plane was destroyed
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kind-none" time="482.6" classname="rollcage"><system-out><![CDATA[  note       kind makes the cluster; Rollcage's pod network stands in for kindnet, and Nodes are called cp1, w1 and so on
  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  requests   3972 sent; failed: 1 unreachable, 17 timeout, 1 dropped; longest outage 1.6s, longest unexplained 1.6s
  clients    longest outage 0.9s on a connection held as client-go does, and 3.7s from a pod to a Service
  outage     at 5:03.4: 1.0s to a starved host
  outage     at 5:05.0: 1.3s to a starved host
  outage     at 5:06.4: 1.6s to a starved host
  outage     at 7:28.8: 1.1s to a starved host
  outage     at 7:40.4: 1.0s to a starved host
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, skew, honest, preserved, cluster-works
  skipped    one-vip: a proxy has no VIP
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kind-demo" time="393.8" classname="rollcage"><system-out><![CDATA[  note       kind makes the cluster; Rollcage's pod network stands in for kindnet, and Nodes are called cp1, w1 and so on
  fault      etcdLeaderFlap (stall) at learner-added #1: hit cp1, cp3; the Raft term rose from 2 to 3
  fault      vip (failover) at node-drained #1: hit cp1; the endpoint moved from cp1 to cp2, cp3, cp4
  fault      imagePull (kube-apiserver not-found) at member-removed #1: hit cp5, cp6; cp5's pull of kube-apiserver:v1.37.3 got status 404
  halt       cp6 did not come up: cannot pull kube-apiserver: exit 1: ctr: failed to resolve image: registry.rollcage.test/kube-apiserver:v1.37.3: not found
  cause      fault 3, imagePull (kube-apiserver not-found) at member-removed #1
  requests   2652 sent; failed: 15 timeout, 8 dropped; longest outage 1.6s, longest unexplained 0.0s
  clients    longest outage 0.5s on a connection held as client-go does, and 0.0s from a pod to a Service
  outage     at 2:15.4: 1.2s to fault 1, etcdLeaderFlap
  outage     at 2:21.4: 1.6s to fault 1, etcdLeaderFlap
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, skew, honest, recovery, preserved, cluster-works
  skipped    one-vip: a proxy has no VIP
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="app-damaged" time="338.6" classname="rollcage"><failure type="unsafe" message="The rollout was unsafe: preserved broke, because the disruption budget shop/web was not kept."><![CDATA[  note       the tool's output is in app-damaged/logs/tool/tool.log
  requests   2702 sent; failed: 377 unreachable, 240 timeout, 1 dropped, 46 rejected; longest outage 37.6s, longest unexplained 37.6s
  clients    longest outage 37.5s on a connection held as client-go does, and 1.0s from a pod to a Service
  outage     at 1:20.5: 5.2s to a starved host, 32.3s to the step "machine exec cp1 kubeadm upgrade apply -y v1.34.3 --etcd-upgrade=false --ignore-preflight-errors=SystemVerification,CoreDNSUnsupportedPlugins,CoreDNSMigration"
  outage     at 2:36.7: 8.2s to a starved host
  outage     at 2:54.9: 13.7s to a starved host
  outage     at 3:08.9: 9.5s to a starved host
  outage     at 3:26.5: 11.9s to a starved host, 1.3s to the step "machine exec cp1 systemctl restart kubelet"
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       durability, availability, membership, blast-radius, node-works, one-vip, skew, honest, cluster-works
  skipped    quorum: the rollout changed no voter, and restarted none of several
  skipped    endpoints: no control plane was destroyed
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
  BROKEN     preserved at 4:01.1, after "machine exec cp1 systemctl restart kubelet": the disruption budget shop/web was not kept
             - a ready pod was deleted from cp1, which left 0 of the 1 that it wants
  BROKEN     preserved at 4:04.5, after "machine exec cp1 systemctl restart kubelet": data is no longer stored encrypted
             - encryption/all-secrets: is gone on cp1
             - encryption/new-secrets: is gone on cp1
  BROKEN     preserved at 4:04.5, after "machine exec cp1 systemctl restart kubelet": secrets were lost
             - objects/secrets/shop/db: it is gone
  BROKEN     preserved at 4:04.5, after "machine exec cp1 systemctl restart kubelet": the settings of kube-apiserver have changed
             - kube-apiserver/mounts/var/log/kubernetes: is gone on cp1
  BROKEN     preserved at 4:04.5, after "machine exec cp1 systemctl restart kubelet": widgets.shop.example.com were lost
             - objects/widgets.shop.example.com/shop/a: it is gone
             - objects/widgets.shop.example.com/shop/b: it is gone
  BROKEN     preserved at 4:04.5, after "machine exec cp1 systemctl restart kubelet": workloads are less ready than they were
             - workloads/deployments.apps/shop/web: 0 ready, and before 2
             - workloads/services/shop/web: 0 ready, and before 1
]]></failure></testcase></testsuite></testsuites>