<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite id="0" name="rollcage" package="testsuite/rollcage" tests="15" errors="0" failures="0" hostname="localhost" timestamp="2027-01-02T08:34:39.841304428Z" time="7031.9"><testcase name="release-1.37-replace-config" time="248.4" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 1 h old; --fresh builds it anew
  fault      badConfig (preKubeadmCommand) at start: hit cp4, cp5; cp4 ran the command before kubeadm
  halt       cp5 did not come up: its bootstrap failed: `/etc/rollcage/pre-kubeadm.d/fault-0`: exit 1: 
  cause      fault 1, badConfig (preKubeadmCommand) at start
  requests   2084 sent; failed: 1 unreachable, 3 dropped; longest outage 0.2s, longest unexplained 0.2s
  clients    longest outage 0.5s on a connection held as client-go does, and 0.0s from a pod to a Service
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, recovery, preserved, cluster-works
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-replace-etcd" time="306" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      etcdLeaderFlap (stall) at node-drained #1: hit cp1, cp2; the Raft term rose from 3 to 4
  requests   2560 sent; failed: 39 timeout, 1 dropped; longest outage 3.2s, longest unexplained 0.8s
  clients    longest outage 2.9s on a connection held as client-go does, and 0.0s from a pod to a Service
  outage     at 1:41.6: 3.1s to fault 1, etcdLeaderFlap
  outage     at 1:47.6: 3.2s to fault 1, etcdLeaderFlap
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, preserved, cluster-works
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-replace-image" time="359.6" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      imagePull (kube-scheduler not-found) at start: hit cp4, cp5; cp4's pull of kube-scheduler:v1.37.3 got status 404
  halt       cp5 did not come up: cannot pull kube-scheduler: exit 1: ctr: failed to resolve image: registry.rollcage.test/kube-scheduler:v1.37.3: not found
  cause      fault 1, imagePull (kube-scheduler not-found) at start
  requests   2971 sent; failed: 9 timeout, 1 dropped; longest outage 4.5s, longest unexplained 4.5s
  clients    longest outage 1.0s on a connection held as client-go does, and 0.0s from a pod to a Service
  outage     at 5:23.4: 4.5s to a starved host
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, recovery, preserved, cluster-works
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-replace-vip" time="217.2" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 1 h old; --fresh builds it anew
  fault      vip (flap) at node-drained #1: hit cp1, cp3, cp4; cp1 lost the endpoint, and a new connection to it failed
  requests   1776 sent; failed: 3 unreachable, 5 dropped; longest outage 1.0s, longest unexplained 0.2s
  clients    longest outage 1.0s on a connection held as client-go does, and 0.0s from a pod to a Service
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, preserved, cluster-works
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kubeadm-upgrade-config" time="819.8" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 1 h old; --fresh builds it anew
  fault      badConfig (preKubeadmCommand) at start: hit cp2, cp3, cp1; cp1 ran the command before kubeadm
  halt       cannot upgrade cp1: `/etc/rollcage/pre-kubeadm.d/fault-0`: exit 1: 
  cause      fault 1, badConfig (preKubeadmCommand) at start
  requests   7510 sent; failed: 84 timeout, 2 dropped; longest outage 4.7s, longest unexplained 4.7s
  clients    longest outage 5.0s on a connection held as client-go does, and 0.6s from a pod to a Service
  outage     at 1:36.4: 1.2s to a starved host, 2.8s to the step "kubeadm upgrade apply on cp1"
  outage     at 9:22.4: 1.5s to a starved host, 3.1s to the step "kubeadm upgrade node on cp3"
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       quorum, durability, availability, membership, blast-radius, node-works, one-vip, skew, honest, recovery, preserved, cluster-works
  skipped    endpoints: no control plane was destroyed
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kubeadm-upgrade-etcd" time="785.9" classname="rollcage"><system-out><![CDATA[  fault      etcdLeaderFlap (stall) at node-drained #1: hit cp2, cp3; the Raft term rose from 3 to 4
  requests   6862 sent; failed: 145 timeout, 3 dropped; longest outage 4.4s, longest unexplained 4.4s
  clients    longest outage 4.5s on a connection held as client-go does, and 0.5s from a pod to a Service
  outage     at 1:47.4: 0.3s to a starved host, 4.0s to the step "kubeadm upgrade apply on cp1"
  outage     at 4:39.8: 1.6s to fault 1, etcdLeaderFlap
  outage     at 4:45.0: 0.6s to fault 1, etcdLeaderFlap, 0.6s to a starved host
  outage     at 4:47.0: 3.2s to fault 1, etcdLeaderFlap
  outage     at 5:12.6: 0.8s to a starved host, 3.3s to the step "kubeadm upgrade node on cp2"
  outage     at 9:23.2: 0.7s to a starved host, 3.0s to the step "kubeadm upgrade node on cp3"
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       quorum, durability, availability, membership, blast-radius, node-works, one-vip, skew, honest, preserved, cluster-works
  skipped    endpoints: no control plane was destroyed
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kubeadm-upgrade-image" time="797.5" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 1 h old; --fresh builds it anew
  fault      imagePull (kube-scheduler not-found) at start: hit cp1, cp2, cp3; cp1's pull of kube-scheduler:v1.37.3 got status 404
  halt       cannot upgrade cp1: `kubeadm upgrade apply v1.37.3 --yes`: exit 1: [ERROR ImagePull]: failed to pull image registry.rollcage.test/kube-scheduler:v1.37.3: failed to pull image registry.rollcage.test/kube-scheduler:v1.37.3: rpc error: code = NotFound desc = failed to pull and unpack image "registry.rollcage.test/kube-scheduler:v1.37.3": failed to resolve image: registry.rollcage.test/kube-scheduler:v1.37.3: not found
             error: error execution phase preflight: preflight checks failed
  cause      fault 1, imagePull (kube-scheduler not-found) at start
  requests   7454 sent; failed: 106 timeout; longest outage 5.6s, longest unexplained 5.6s
  clients    longest outage 6.0s on a connection held as client-go does, and 2.9s from a pod to a Service
  outage     at 1:18.5: 0.9s to a starved host, 4.6s to the step "kubeadm upgrade apply on cp1"
  outage     at 9:08.9: 1.1s to a starved host, 3.6s to the step "kubeadm upgrade node on cp3"
  outage     at 13:00.7: 1.9s to a starved host
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       quorum, durability, availability, membership, blast-radius, node-works, one-vip, skew, honest, recovery, preserved, cluster-works
  skipped    endpoints: no control plane was destroyed
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kubeadm-upgrade-vip" time="753.1" classname="rollcage"><system-out><![CDATA[  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      vip (flap) at node-drained #1: hit cp3, cp2, cp3; the endpoint moved from cp3 to cp2
  requests   6717 sent; failed: 67 timeout, 5 dropped; longest outage 5.5s, longest unexplained 5.5s
  clients    longest outage 4.5s on a connection held as client-go does, and 0.7s from a pod to a Service
  outage     at 1:40.3: 0.9s to a starved host, 3.3s to the step "kubeadm upgrade apply on cp1"
  outage     at 10:47.9: 1.8s to a starved host
  outage     at 11:58.7: 5.5s to a starved host
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       quorum, durability, availability, membership, blast-radius, node-works, one-vip, skew, honest, preserved, cluster-works
  skipped    endpoints: no control plane was destroyed
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-cluster-api-config" time="650.3" classname="rollcage"><system-out><![CDATA[  note       Cluster API is the stock release 1.14.2, with a MachineHealthCheck of 2m
  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      badConfig (preKubeadmCommand) at start: hit cp4, cp5; cp4 ran the command before kubeadm
  halt       it stopped making progress; it last said: ScalingDown=True: Scaling down from 4 to 3 replicas is blocked because: * waiting for control plane components to become healthy * waiting for etcd cluster to become healthy; EtcdClusterHealthy=Unknown: * Machine rollcage-h7bjc: * EtcdMemberHealthy: Waiting for a Node with spec.providerID rollcage://cp5 to exist; ControlPlaneComponentsHealthy=Unknown: * Machine rollcage-h7bjc: * Control plane components: Waiting for a Node with spec.providerID rollcage://cp5 to exist; Machine rollcage-h7bjc, NodeHealthy=Unknown: Waiting for a Node with spec.providerID rollcage://cp5 to exist
  cause      fault 1, badConfig (preKubeadmCommand) at start
  Machine    rollcage-2vl85: cp6, v1.37.3, Running
  Machine    rollcage-m94lc: cp8, v1.37.3, Running
  Machine    rollcage-zbx8j: cp7, v1.37.3, Running
  managers   1.2 requests a second to the management cluster, and 5.7 at the most
  managers   0.6 requests a second to the workload cluster, and 1.9 at the most
  requests   5776 sent; failed: 1 unreachable, 2 dropped, 2 rejected; longest outage 0.3s, longest unexplained 0.3s
  clients    longest outage 0.5s on a connection held as client-go does, and 0.0s from a pod to a Service
  timeouts   a stall is 4m; shortened in kubeadm: none
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, recovery, preserved, cluster-works
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-cluster-api-image" time="783.1" classname="rollcage"><system-out><![CDATA[  note       Cluster API is the stock release 1.14.2, with a MachineHealthCheck of 2m
  fault      imagePull (kube-scheduler not-found) at start: hit cp4, cp5; cp4's pull of kube-scheduler:v1.37.3 got status 404
  halt       it stopped making progress; it last said: ScalingDown=True: Scaling down from 4 to 3 replicas is blocked because: * waiting for control plane components to become healthy * waiting for etcd cluster to become healthy; EtcdClusterHealthy=Unknown: * Machine rollcage-hg4t7: * EtcdMemberHealthy: Waiting for a Node with spec.providerID rollcage://cp5 to exist; ControlPlaneComponentsHealthy=Unknown: * Machine rollcage-hg4t7: * Control plane components: Waiting for a Node with spec.providerID rollcage://cp5 to exist; Machine rollcage-hg4t7, NodeHealthy=Unknown: Waiting for a Node with spec.providerID rollcage://cp5 to exist
  cause      fault 1, imagePull (kube-scheduler not-found) at start
  Machine    rollcage-4x8nf: cp6, v1.37.3, Running
  Machine    rollcage-sss8r: cp8, v1.37.3, Running
  Machine    rollcage-zq6ql: cp7, v1.37.3, Running
  managers   1.1 requests a second to the management cluster, and 5.7 at the most
  managers   0.6 requests a second to the workload cluster, and 1.6 at the most
  requests   6470 sent; failed: 50 timeout, 1 dropped; longest outage 3.2s, longest unexplained 3.2s
  clients    longest outage 2.5s on a connection held as client-go does, and 1.3s from a pod to a Service
  outage     at 7:51.5: 3.2s to a starved host
  outage     at 9:31.1: 1.2s to a starved host
  outage     at 11:29.5: 2.0s to a starved host
  outage     at 11:40.7: 3.0s to a starved host
  timeouts   a stall is 4m; shortened in kubeadm: none
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, recovery, preserved, cluster-works
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kind-config" time="242.2" classname="rollcage"><system-out><![CDATA[  note       kind makes the cluster; Rollcage's pod network stands in for kindnet, and Nodes are called cp1, w1 and so on
  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      badConfig (preKubeadmCommand) at start: hit cp4, cp5; cp4 ran the command before kubeadm
  halt       cp5 did not come up: its bootstrap failed: `/etc/rollcage/pre-kubeadm.d/fault-0`: exit 1: 
  cause      fault 1, badConfig (preKubeadmCommand) at start
  requests   2002 sent; failed: none; longest outage 0.0s, longest unexplained 0.0s
  clients    longest outage 0.0s on a connection held as client-go does, and 0.0s from a pod to a Service
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, skew, honest, recovery, preserved, cluster-works
  skipped    one-vip: a proxy has no VIP
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kind-etcd" time="267" classname="rollcage"><system-out><![CDATA[  note       kind makes the cluster; Rollcage's pod network stands in for kindnet, and Nodes are called cp1, w1 and so on
  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      etcdLeaderFlap (stall) at node-drained #1: hit cp1, cp3; the Raft term rose from 3 to 4
  requests   1966 sent; failed: 16 timeout, 5 dropped; longest outage 1.2s, longest unexplained 0.0s
  clients    longest outage 3.6s on a connection held as client-go does, and 0.0s from a pod to a Service
  outage     at 2:08.1: 1.2s to fault 1, etcdLeaderFlap
  outage     at 2:14.1: 1.2s to fault 1, etcdLeaderFlap
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, skew, honest, preserved, cluster-works
  skipped    one-vip: a proxy has no VIP
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kind-image" time="272.3" classname="rollcage"><system-out><![CDATA[  note       kind makes the cluster; Rollcage's pod network stands in for kindnet, and Nodes are called cp1, w1 and so on
  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      imagePull (kube-scheduler not-found) at start: hit cp4, cp5; cp4's pull of kube-scheduler:v1.37.3 got status 404
  halt       cp5 did not come up: cannot pull kube-scheduler: exit 1: ctr: failed to resolve image: registry.rollcage.test/kube-scheduler:v1.37.3: not found
  cause      fault 1, imagePull (kube-scheduler not-found) at start
  requests   2272 sent; failed: none; longest outage 0.0s, longest unexplained 0.0s
  clients    longest outage 0.0s on a connection held as client-go does, and 0.0s from a pod to a Service
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, skew, honest, recovery, preserved, cluster-works
  skipped    one-vip: a proxy has no VIP
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="release-1.37-kind-vip" time="289.4" classname="rollcage"><system-out><![CDATA[  note       kind makes the cluster; Rollcage's pod network stands in for kindnet, and Nodes are called cp1, w1 and so on
  note       the cluster is restored from a snapshot, 0 h old; --fresh builds it anew
  fault      vip (flap) at node-drained #1: hit cp1, cp2, cp2; the endpoint moved from cp1 to cp2, cp3, cp4
  requests   2370 sent; failed: none; longest outage 0.0s, longest unexplained 0.0s
  clients    longest outage 0.0s on a connection held as client-go does, and 0.0s from a pod to a Service
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, skew, honest, preserved, cluster-works
  skipped    one-vip: a proxy has no VIP
  skipped    recovery: the rollout did not halt
  skipped    checks: the scenario has none
]]></system-out></testcase><testcase name="app-damaged" time="240.1" classname="rollcage"><system-out><![CDATA[  requests   1792 sent; failed: 444 unreachable, 60 timeout, 2 dropped, 42 rejected; longest outage 42.1s, longest unexplained 42.1s
  clients    longest outage 42.0s on a connection held as client-go does, and 0.0s from a pod to a Service
  outage     at 1:29.1: 11.5s to a starved host, 30.6s to the step "machine exec cp1 kubeadm upgrade apply -y v1.37.3 --etcd-upgrade=false"
  outage     at 3:08.5: 12.3s to a starved host, 0.8s to the step "machine exec cp1 systemctl restart kubelet"
  timeouts   a stall is 10m; shortened in kubeadm: none
  held       availability, membership, blast-radius, one-vip, skew, honest
  skipped    quorum: the rollout changed no voter, and restarted none of several
  undecided  durability: no fresh work was given after the success
  skipped    endpoints: no control plane was destroyed
  undecided  node-works: no fresh work was given after the success
  skipped    recovery: the rollout did not halt
  undecided  cluster-works: no fresh work was given after the success
  skipped    checks: the scenario has none
  BROKEN     preserved at 3:52.2, after "machine exec cp1 systemctl restart kubelet": the disruption budget shop/web was not kept
             - a ready pod was deleted from cp1, which left 0 of the 1 that it wants
]]></system-out></testcase></testsuite></testsuites>