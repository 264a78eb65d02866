//! Refuses what a run cannot do, or cannot undo, in a cluster that it has not made.

use serde_json::json;

use super::Review;
use crate::scenario::*;

/// Those that say what the cluster is. The rest say how to make one.
const DESCRIBING: [&str; 7] = ["attach", "provider", "version", "binaries", "controlPlanes", "workers", "kubeProxy"];

impl Review<'_> {
    pub(super) fn attach(&mut self) {
        let Scenario { cluster, rollout, faults, .. } = self.scenario;
        let Some(name) = &cluster.attach else { return };
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        self.require(is_name, "cluster.attach", "give a name as `kind get clusters` prints it");
        let defaults = json!({"etcdStorage": EtcdStorage::default(), "externalEtcd": 0, "endpoint": Endpoint::Proxy});
        for (field, value) in json!(cluster).as_object().into_iter().flatten() {
            let asks_nothing = DESCRIBING.contains(&field.as_str()) || defaults[field] == *value;
            self.require(
                asks_nothing,
                format!("cluster.{field}"),
                "an attached cluster is taken as it is; leave this out",
            );
        }
        let names_mode = cluster.kube_proxy.is_some_and(|mode| mode != ProxyMode::None);
        self.require(!names_mode, "cluster.kubeProxy", "an attached cluster keeps its mode; leave this out");
        let profile = rollout.driver.profile();
        let rule = "this driver would replace your nodes; use `kubeadm-upgrade` or `exec` on an attached cluster";
        self.require(profile.is_users_tool || !profile.has(Event::MachineCreated), "rollout.driver", rule);
        for (path, change) in rollout.changes().filter(|_| profile.is_users_tool) {
            for (field, is_set) in [
                ("controlPlanes", change.control_planes.is_some()),
                ("workers", change.workers.is_some()),
                ("nodeImage", change.node_image.is_some()),
            ] {
                self.require(!is_set, format!("{path}.{field}"), "an attached cluster keeps its machines");
            }
        }
        for (index, fault) in faults.iter().enumerate() {
            if let Some(cause) = obstacle(&fault.inject) {
                let path = format!("faults.{index}.inject.{}", fault.inject.kind());
                self.require(false, path, format!("not in an attached cluster: {cause}"));
            }
        }
    }
}

fn obstacle(injection: &Injection) -> Option<&'static str> {
    Some(match injection {
        Injection::Machine(MachineFault { action: MachineAction::Destroy }) => {
            "a destroyed node cannot be brought back"
        }
        Injection::Machine(MachineFault { action: MachineAction::Restart }) => {
            "a node of kind's may come back with another address"
        }
        Injection::Token(_) => "a token of yours cannot be given back",
        Injection::Vip(_) => "its load balancer is kind's own",
        Injection::ImagePull(_) => "its nodes do not pull from the run's registry",
        Injection::Disk(_) => "a disk must be prepared before its node boots",
        Injection::Network(Network { delay: Some(_), .. }) => "its nodes lack the program that delays packets",
        Injection::BadConfig(BadConfig::KubeletConfig(_)) => {
            "its kubelets read no folder of further settings; use `file`"
        }
        _ => return None,
    })
}
