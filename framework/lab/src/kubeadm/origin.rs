//! Builds a cluster from nothing: `kubeadm init`, the add-ons, then one join at a time.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use include_dir::Dir;
use rollcage_core::history::Fact;
use rollcage_core::scenario::{CloudInit, ClusterSpec};

use super::config::{self, Join};
use crate::access::Access;
use crate::machines::{Bootstrap, Machine};
use crate::wait::within;
use crate::{CANARY_SERVICE, Cluster, Lab};

const KUBEADM_LIMIT: Duration = Duration::from_secs(330);

pub async fn create_cluster(
    lab: Arc<Lab>,
    spec: &ClusterSpec,
    on_failure: CloudInit,
    fixtures: &Dir<'_>,
) -> Result<Cluster> {
    let mut machines = Vec::new();
    for _ in 0..spec.control_planes {
        machines.push(lab.machines.create(&spec.machine).await?);
    }
    let (first, others) = machines.split_first().context("a cluster needs a control plane")?;
    let token = config::new_token();

    let initialize = async {
        lab.machines.pull_images(first).await?;
        run(&lab, first, "kubeadm init", config::init(first, lab.subnet, &token, on_failure)).await?;
        install_add_ons(&lab, first, fixtures).await?;
        Access::read(&lab.engine, first).await
    };
    // Init spends much of its time waiting, which the other machines use.
    let pull_ahead = async {
        for machine in others {
            lab.machines.pull_images(machine).await?;
        }
        Ok(())
    };
    let (access, ()) = tokio::try_join!(initialize, pull_ahead)?;

    let join = Join { access: &access, subnet: lab.subnet, token: &token, timeouts: &[], on_failure };
    for machine in others {
        run(&lab, machine, "kubeadm join", join.bootstrap(machine)).await?;
    }
    Ok(Cluster { lab, access })
}

async fn run(lab: &Lab, machine: &Machine, what: &str, bootstrap: Bootstrap) -> Result<()> {
    lab.recorder.record(Fact::Waiting { reason: format!("{what} on {}", machine.name) });
    let outcome = within(KUBEADM_LIMIT, lab.machines.bootstrap(machine, bootstrap)).await.flatten();
    outcome.with_context(|| format!("cannot set up {}", machine.name))
}

async fn install_add_ons(lab: &Lab, machine: &Machine, fixtures: &Dir<'_>) -> Result<()> {
    let routes: Vec<_> =
        lab.subnet.machines().map(|address| format!("{address}={}", lab.subnet.pods_of(address))).collect();
    let folder = fixtures.get_dir("manifests").context("the add-on manifests are missing")?;
    let manifests: Vec<_> = folder.files().filter_map(|file| file.contents_utf8()).collect();
    let manifests = manifests.join("---\n").replace("@ROUTES@", &routes.join(" ")).replace("@SERVICE@", CANARY_SERVICE);
    let script = r#"printf %s "$1" | kubectl --kubeconfig /etc/kubernetes/admin.conf create --validate=false -f -"#;
    machine.container.sh(script, &[&manifests]).await.map(drop).context("cannot install the add-ons")
}
