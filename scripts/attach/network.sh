# shellcheck shell=sh
# A pod network of plain routes, in place of kindnet. $1 has ADDRESS=POD_RANGE for each node.

for node in $1; do
  case " $(hostname -i) " in
    *" ${node%=*} "*) own=${node#*=} ;;
    *) ip route add "${node#*=}" via "${node%=*}" ;;
  esac
done
cat >/etc/cni/net.d/10-pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "subnet": "$own", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
