//! The version of kind, and what it means for a scenario.

use anyhow::{Context, Result, ensure};
use rollcage_core::release::Version;
use rollcage_core::scenario::ClusterConfig;

const MINORS: std::ops::RangeInclusive<u16> = 27..=33;
/// From this kind on, and this Kubernetes, kubeadm's file is written in v1beta4.
const WRITES_V1BETA4: (u16, u16) = (32, 36);
const LAST_WITH_V1BETA3: u16 = 36;

#[derive(Clone, Copy)]
pub struct KindVersion(pub Version);

impl KindVersion {
    /// Fails unless Rollcage can work with it.
    pub fn find(path: &std::ffi::OsStr) -> Result<Self> {
        let said = std::process::Command::new("kind").env("PATH", path).arg("--version").output();
        let said = said.context("cannot start kind")?.stdout;
        let version = Version::find_in(&String::from_utf8_lossy(&said)).context("kind does not tell its version")?;
        let (oldest, newest) = MINORS.into_inner();
        ensure!(
            version.major == 0 && MINORS.contains(&version.minor),
            "kind {version} is not supported; use 0.{oldest} to 0.{newest}"
        );
        Ok(Self(version))
    }

    /// The version of kubeadm's API that it writes for a cluster.
    pub(crate) fn kubeadm_api(self, cluster: &ClusterConfig) -> &'static str {
        if self.0.minor >= WRITES_V1BETA4.0 && cluster.version.minor >= WRITES_V1BETA4.1 {
            "v1beta4"
        } else {
            "v1beta3"
        }
    }

    /// Why it cannot make this cluster as the scenario describes it, if it cannot.
    pub fn refusal(self, cluster: &ClusterConfig) -> Option<String> {
        let (kind, kubernetes, api) = (self.0, cluster.version, self.kubeadm_api(cluster));
        let other = if api == "v1beta3" { "v1beta4" } else { "v1beta3" };
        if api == "v1beta3" && kubernetes.minor > LAST_WITH_V1BETA3 {
            return Some(format!(
                "cluster.version: kind {kind} cannot make Kubernetes {kubernetes}; use 0.{} or later",
                WRITES_V1BETA4.0
            ));
        }
        cluster.kind.as_ref()?.has_patch_for(other).then(|| {
            format!("cluster.kindConfig: kind {kind} writes kubeadm's {api} for Kubernetes {kubernetes}, and would skip a patch for {other}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_that_kind_would_skip_and_a_release_that_it_cannot_make_are_refused() {
        let config = "{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4, \
            kubeadmConfigPatches: ['{apiVersion: kubeadm.k8s.io/v1beta3, kind: ClusterConfiguration}']}";
        let refusal = |kind, kubernetes| {
            let text = format!(
                "{{apiVersion: rollcage/v1, kind: Scenario, name: s, rollout: {{force: true}}, \
                  cluster: {{provider: kind, kindConfig: k, version: 1.{kubernetes}.0}}}}"
            );
            let read = |_: &str| Ok([(String::new(), config.into())].into());
            let scenario = rollcage_core::scenario::load_with("s", &text, &[], &read, &|_| None).unwrap();
            KindVersion(Version::new(0, kind, 0)).refusal(&scenario.cluster).unwrap_or_default()
        };
        assert_eq!([refusal(33, 35), refusal(31, 36)], ["", ""]);
        assert!(refusal(33, 36).contains("would skip a patch for v1beta3"));
        assert!(refusal(31, 37).contains("use 0.32 or later"));
    }
}
