//! Refuses what machines cannot be given: files, settings, logins and an etcd of their own.

use super::Review;
use crate::machine::Program;
use crate::release::ImageSource;
use crate::scenario::Scenario;
use crate::scenario::cluster::{Provider, ProxyMode};
use crate::scenario::fault::Injection;
use crate::scenario::files::{self, File};

/// A machine keeps these in memory, where the engine cannot write.
const IN_MEMORY: [&str; 3] = ["/run/", "/var/run/", "/tmp/"];

const NEEDS_ETCD_3_6: u16 = 36;

impl Review<'_> {
    pub(super) fn machines(&mut self) {
        let Scenario { cluster, rollout, .. } = self.scenario;
        self.files("cluster", &cluster.files);
        rollout.changes().for_each(|(path, change)| self.files(path, &change.files));
        let blocks = rollout.changes().map(|(path, change)| (path, &change.kubelet_config));
        for (path, fields) in blocks.chain([("cluster", &cluster.kubelet_config)]) {
            for field in ["apiVersion", "kind"].into_iter().filter(|field| fields.contains_key(*field)) {
                self.require(
                    false,
                    format!("{path}.kubeletConfig.{field}"),
                    "give only the fields to set, as in `maxPods: 50`",
                );
            }
        }
        for (field, _) in cluster.kubelet_config.iter().filter(|(_, value)| value.is_null()) {
            self.require(false, format!("cluster.kubeletConfig.{field}"), "this field has no value");
        }

        let has_own_image =
            self.scenario.releases().iter().any(|release| matches!(release.source, ImageSource::NodeImage(_)));
        self.require(
            !cluster.ssh || !has_own_image,
            "cluster.ssh",
            "this needs Rollcage's own node image, which has sshd",
        );
        let has_stand_in =
            cluster.kube_proxy != Some(ProxyMode::None) || !cluster.manifests.is_empty() || cluster.attach.is_some();
        self.require(
            has_stand_in,
            "cluster.kubeProxy",
            "Services need something in its place; bring it in `cluster.manifests`",
        );

        let is_plain = cluster.provider == Provider::Docker && !rollout.driver.profile().has_managers;
        let rule = "kind and Cluster API write their own; use `kindConfig` or `clusterApi.controlPlane`";
        self.require(cluster.kubeadm_config.is_none() || is_plain, "cluster.kubeadmConfig", rule);
        for (field, is_set) in [
            ("kubeadmConfig", cluster.kubeadm_config.is_some()),
            ("kubeProxy", cluster.kube_proxy == Some(ProxyMode::None)),
        ] {
            self.require(
                !is_set || cluster.version.minor >= 31,
                format!("cluster.{field}"),
                "this needs Kubernetes 1.31 or later",
            );
        }
        if cluster.external_etcd > 0 {
            self.external_etcd();
        } else {
            let can_start = cluster.version.minor < NEEDS_ETCD_3_6 || cluster.etcd.is_none_or(|etcd| etcd.minor >= 6);
            let rule = format!("from 1.{NEEDS_ETCD_3_6} on, kubeadm gives etcd flags that need 3.6 or later");
            self.require(can_start, "cluster.etcd", rule);
        }
    }

    fn files(&mut self, block: &str, all: &[File]) {
        for (index, file) in all.iter().enumerate() {
            let path = format!("{block}.files.{index}");
            let is_in_memory = IN_MEMORY.iter().any(|folder| file.path.starts_with(folder));
            let is_repeated = all[..index].iter().any(|earlier| earlier.path == file.path);
            let refusal = files::path_refusal(&file.path)
                .or(is_in_memory.then_some("a machine empties this folder when it boots"))
                .or(is_repeated.then_some("an earlier file has this path"));
            self.require(refusal.is_none(), format!("{path}.path"), refusal.unwrap_or_default());
            self.require(
                file.from.is_some() != file.content.is_some(),
                &path,
                "give exactly one of `from` and `content`",
            );
            let can_mount = file.mount_in.iter().all(|program| program.is_static_pod() && *program != Program::Etcd);
            let rule = "kubeadm mounts files only into kube-apiserver, kube-controller-manager and kube-scheduler";
            self.require(can_mount, format!("{path}.mountIn"), rule);
        }
    }

    fn external_etcd(&mut self) {
        let (Scenario { cluster, rollout, faults, .. }, path) = (self.scenario, "cluster.externalEtcd");
        self.require([1, 3, 5].contains(&cluster.external_etcd), path, "etcd has 1, 3 or 5 members");
        self.require(cluster.provider == Provider::Docker, path, "kind always runs etcd on its control planes");
        for (block, change) in rollout.changes() {
            let rule = "no rollout of the control plane changes an external etcd";
            self.require(change.etcd.is_none(), format!("{block}.etcd"), rule);
            self.require(change.etcd_args.is_empty(), format!("{block}.etcdArgs"), rule);
        }
        for (index, fault) in faults.iter().enumerate() {
            let needs_node =
                matches!(fault.inject, Injection::ImagePull(_) | Injection::BadConfig(_) | Injection::Webhooks(_));
            let rule = "this fault needs a node, and the machines of an external etcd are none";
            self.require(!needs_node || !fault.target().is_of_etcd(), format!("faults.{index}.target"), rule);
        }
    }
}
