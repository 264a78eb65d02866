//! Settings that differ after a rollout, although `to` did not ask for it and the new version does not explain it.

use std::collections::BTreeSet;

use rollcage_core::history::{MachineView, Settings, Stock};
use rollcage_core::scenario::Program;

use super::stock::Difference;
use crate::goal::LOCAL_MODE;
use crate::state::{Attempt, RunState};

/// To gain one of these takes nothing away.
const MAY_APPEAR: [&str; 5] = ["volumes/", "node/labels/", "encryption/", "certificates/", "files/"];
/// These come and go with a namespace or a flag, which are guarded themselves.
const MAY_COME_AND_GO: [&str; 2] = ["admission/", "files/config/"];
/// What the cluster was seen to do. A command cannot ask for these by naming them.
const BEHAVIOUR: [&str; 6] = ["access/", "admission/", "encryption/", "certificates/", "volumes/", UNAPPLIED];
/// What a halt must leave alone even on a machine that it was working on.
const SAFEGUARDS: [&str; 2] = ["access/", "encryption/"];

/// Begins the name of a setting that is there only while a static pod contradicts its manifest.
const UNAPPLIED: &str = "static-pods/unapplied/";

const STORED: [(&str, &str); 5] = [
    ("kubeadm/apiServer/extraArgs/", "kube-apiserver/"),
    ("kubeadm/controllerManager/extraArgs/", "kube-controller-manager/"),
    ("kubeadm/scheduler/extraArgs/", "kube-scheduler/"),
    ("kubeadm/etcd/local/extraArgs/", "etcd/"),
    ("kubeadm/kubelet-config/", "kubelet/"),
];

struct Comparison<'a> {
    before: &'a Stock,
    after: &'a Stock,
    /// The `preKubeadmCommands` that the goal adds or drops.
    commands: Vec<&'a str>,
}

fn is_under(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

pub fn differences(before: &Stock, after: &Stock, run: &RunState, attempt: &Attempt) -> Vec<Difference> {
    let comparison = Comparison { before, after, commands: run.changed_commands(attempt) };
    let mut found = comparison.between(&[&before.cluster], &after.cluster, "");
    for view in run.world.live() {
        let Some(now) = after.machines.get(&view.name) else { continue };
        let place = format!(" on {}", view.name);
        found.extend(comparison.between(&comparison.models(view, run), now, &place));
        found.extend(comparison.lacking_patches(view, now, &place).filter(|_| attempt.succeeded()));
    }
    // To allow a flag or a field is to allow it in kubeadm's configuration too, from which it is written.
    let is_allowed = |name: &str| {
        let mut written =
            STORED.iter().filter_map(|(stored, running)| Some(format!("{running}{}", name.strip_prefix(stored)?)));
        written.any(|name| run.scenario.expect.allows_change(&name))
    };
    found.retain(|difference| !is_allowed(&difference.name) && !is_cluster_apis_own(&difference.name, run));
    let lost_disk = run.lost_a_machine_to_faults();
    found.retain(|difference| !lost_disk || !difference.name.starts_with("volumes/"));
    found.retain(|difference| attempt.succeeded() || is_under(&difference.name, &SAFEGUARDS));
    found
}

/// What Cluster API writes in kubeadm's configuration, although kubeadm would not.
fn is_cluster_apis_own(name: &str, run: &RunState) -> bool {
    let rollout = &run.scenario.rollout;
    (rollout.driver.profile().has_managers && name.strip_prefix("kubeadm/featureGates/") == Some(LOCAL_MODE))
        || (rollout.cluster_api.upgrade_dns && name == "kubeadm/dns/imageTag")
}

impl Comparison<'_> {
    /// A machine is held to what it was itself, and a new one to any of those whose place it may have taken.
    fn models(&self, view: &MachineView, run: &RunState) -> Vec<&Settings> {
        let is_model = |old: &&MachineView| if view.is_new { old.pool() == view.pool() } else { old.name == view.name };
        run.world.machines.iter().filter(is_model).filter_map(|old| self.before.machines.get(&old.name)).collect()
    }

    fn between(&self, models: &[&Settings], now: &Settings, place: &str) -> Vec<Difference> {
        let names: BTreeSet<_> = models.iter().flat_map(|model| model.keys()).chain(now.keys()).collect();
        let describe = |name: &String| {
            let value = now.get(name);
            let old = models.first().filter(|_| models.iter().all(|model| model.get(name) != value))?.get(name);
            let is_free = match (old, value) {
                (None, _) => is_under(name, &MAY_APPEAR) || is_under(name, &MAY_COME_AND_GO),
                (_, None) => is_under(name, &MAY_COME_AND_GO) || name.starts_with(UNAPPLIED),
                _ => false,
            };
            (!is_free && !self.is_asked_for(name)).then(|| difference(name, old, value, place))
        };
        names.into_iter().filter_map(describe).collect()
    }

    fn is_asked_for(&self, name: &str) -> bool {
        // A flag's or a field's own name, or a file's.
        let word = name.rsplit('/').next().unwrap_or(name);
        let mut words = self
            .commands
            .iter()
            .flat_map(|command| command.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)));
        let is_named = !is_under(name, &BEHAVIOUR) && words.any(|written| written.trim_start_matches('-') == word);
        is_named || self.after.explained.contains(name)
    }

    /// What a patch or a setting that the goal adds should have made. The loss of an older one is a difference like any other.
    fn lacking_patches<'a>(
        &'a self,
        view: &'a MachineView,
        now: &'a Settings,
        place: &'a str,
    ) -> impl Iterator<Item = Difference> {
        let added = self.after.declared.iter().filter(|(name, value)| self.before.declared.get(*name) != Some(value));
        let is_own =
            |name: &str| name.split('/').next().and_then(Program::from_name).is_some_and(|program| view.has(program));
        let own = added.filter(move |(name, _)| is_own(name));
        own.filter(|(name, value)| now.get(*name) != Some(value)).map(move |(name, _)| Difference {
            name: name.clone(),
            summary: "a kubeadm patch or a setting of `to` was not applied".into(),
            detail: format!("it is not as the scenario has it{place}"),
        })
    }
}

fn difference(name: &str, old: Option<&String>, new: Option<&String>, place: &str) -> Difference {
    let subject = name.split('/').next().unwrap_or_default();
    let summary = match subject {
        "access" => "who is let in has changed".into(),
        "admission" => "which pods are admitted has changed".into(),
        "encryption" => "data is no longer stored encrypted".into(),
        "certificates" if name.ends_with("/in-use") => "a renewed certificate is not the one in use".into(),
        "certificates" => "an API server's certificate has lost a name or its lifetime".into(),
        "volumes" => "the data of a volume on a machine's disk was lost".into(),
        "node" => "a Node's role, labels, taints or cordon have changed".into(),
        "static-pods" if name.starts_with(UNAPPLIED) => {
            "a static pod runs with other flags than its manifest has".into()
        }
        "files" | "units" | "static-pods" => format!("a machine's {subject} have changed"),
        program => format!("the settings of {program} have changed"),
    };
    // A digest would tell the reader nothing.
    let is_word = |value: &String| !value.starts_with('#');
    let detail = match (old, new) {
        (Some(old), Some(new)) if is_word(old) => format!("was {old}, and is {new}{place}"),
        (Some(_), Some(_)) => format!("has another value{place}"),
        (None, _) => format!("is new{place}"),
        (_, None) => format!("is gone{place}"),
    };
    Difference { name: name.into(), summary, detail }
}
