<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite id="0" name="rollcage" package="testsuite/rollcage" tests="2" errors="0" failures="0" hostname="localhost" timestamp="2026-12-26T09:05:06.074397467Z" time="634.4"><testcase name="demo" time="419.4" classname="rollcage"><system-out><![CDATA[  fault      etcdLeaderFlap (stall) at learner-added #1: hit cp1, cp3; the Raft term rose from 2 to 3
  fault      vip (failover) at node-drained #1: hit cp2; the endpoint moved from cp2 to cp1
  fault      imagePull (kube-apiserver not-found) at member-removed #1: hit cp5, cp6; cp5's pull of kube-apiserver:v1.34.3 got status 404
  halt       cp6 did not come up: cannot pull kube-apiserver: exit 1: ctr: failed to resolve reference "registry.rollcage.test/kube-apiserver:v1.34.3": registry.rollcage.test/kube-apiserver:v1.34.3: not found
  requests   2970 sent; failed: 45 timeout, 2 dropped, 1 leader-changed; longest outage 3.6s, longest unexplained 0.2s
  outage     at 2:20.8: 3.6s to fault 1, etcdLeaderFlap
  outage     at 2:27.0: 1.5s to fault 1, etcdLeaderFlap
  timeouts   a stall is 330s; shortened in kubeadm: discovery 5m to 2m, tlsBootstrap 5m to 2m, controlPlaneComponentHealthCheck 4m to 2m, kubeletHealthCheck 4m to 2m
  held       quorum, durability, availability, membership, endpoints, blast-radius, node-works, one-vip, skew, honest, recovery, preserved
]]></system-out></testcase><testcase name="smoke-lost-quorum" time="215" classname="rollcage"><system-out><![CDATA[  halt       etcd has no leader, after 90s
  requests   1794 sent; failed: 105 unreachable, 944 timeout, 3 dropped, 386 rejected; longest outage 143.6s, longest unexplained 143.6s
  outage     at 1:11.0: 143.6s to the step "destroy cp1"
  timeouts   a stall is 270s; shortened in kubeadm: discovery 5m to 90s, tlsBootstrap 5m to 90s, controlPlaneComponentHealthCheck 4m to 90s, kubeletHealthCheck 4m to 90s, etcdAPICall 2m to 90s
  held       blast-radius, one-vip, skew, honest
  undecided  durability: nothing could be read back after the rollout
  undecided  endpoints: the `kubernetes` Service could not be read
  skipped    node-works: the rollout did not complete
  undecided  recovery: the rollout was not resumed to its end
  undecided  preserved: no API server could list the pods
  BROKEN     availability at 1:11.0, after "destroy cp1": new connections to the endpoint failed for 143.6s that no fault explains, and the limit is 5s
             - from 1:11.0 to 3:34.6 no request succeeded: 53 unreachable, 472 timeout, 1 dropped, 193 rejected
             - some API server answered directly for 2.1s of that time
  BROKEN     quorum at 1:11.2, after "destroy cp1": destroying cp1, which was still a voter, left 1 of 2 etcd voters healthy
             - cp2's member 1381755ac57b322d was healthy
             - cp1's member e224ac06c35e88d8 was down from 1:11.1
  BROKEN     membership at 1:11.2, after "destroy cp1": etcd voter e224ac06c35e88d8 outlived its machine, cp1
             - at 3:34.7 the machines were cp2
             - the etcd members were 1381755ac57b322d (cp2), e224ac06c35e88d8 (cp1)
             - the Nodes could not be listed
]]></system-out></testcase></testsuite></testsuites>