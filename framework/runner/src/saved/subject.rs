//! Guesses from a finding's words which components and machines it is about. It only decides the order of logs.

use std::cmp::Reverse;

use rollcage_core::scenario::Invariant;
use rollcage_judge::Violation;

/// What a finding may say, in lower case, and how the names of the logs to read then start.
const CLUES: [(&str, &[&str]); 20] = [
    ("the tool", &["tool"]),
    ("etcd", &["etcd"]),
    ("controller manager", &["kube-controller-manager"]),
    ("controller-manager", &["kube-controller-manager"]),
    ("scheduler", &["kube-scheduler"]),
    ("kube-proxy", &["kube-proxy"]),
    ("kubelet", &["kubelet"]),
    ("container runtime", &["containerd"]),
    ("containerd", &["containerd"]),
    ("sandbox", &["containerd", "kubelet"]),
    ("api server", &["kube-apiserver"]),
    ("kube-apiserver", &["kube-apiserver"]),
    ("webhook", &["kube-apiserver", "webhook"]),
    ("not ready", &["kubelet"]),
    ("no node", &["kubelet"]),
    ("pod network", &["cni", "kube-proxy", "kubelet"]),
    ("reach a service", &["kube-proxy"]),
    ("reach a new service", &["kube-proxy"]),
    ("not scheduled", &["kube-scheduler", "kube-controller-manager"]),
    ("vip", &["vip", "endpoint"]),
];

fn usual_logs(invariant: Invariant) -> &'static [&'static str] {
    match invariant {
        Invariant::Quorum | Invariant::Membership => &["etcd"],
        Invariant::Durability => &["etcd", "kube-apiserver"],
        Invariant::Availability => &["kube-apiserver", "etcd", "vip", "endpoint"],
        Invariant::Endpoints => &["kube-apiserver"],
        Invariant::NodeWorks | Invariant::Skew => &["kubelet"],
        Invariant::OneVip => &["vip", "endpoint"],
        Invariant::ClusterWorks => &["kube-controller-manager", "kube-apiserver"],
        // These are the rollout's own doing.
        Invariant::BlastRadius | Invariant::Honest | Invariant::Recovery | Invariant::Preserved => &["tool", "kcp"],
        Invariant::Checks => &["checks"],
    }
}

/// The likeliest first, in both.
pub struct Subject<'a> {
    components: Vec<&'static str>,
    machines: Vec<&'a str>,
}

/// A lower one is quoted earlier.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub nearness: Nearness,
    component: usize,
    machine: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nearness {
    Subject,
    SameComponent,
    SameMachine,
    Other,
}

/// The folder and the name of `logs/FOLDER/NAME`.
fn parts(file: &str) -> (&str, &str) {
    file.strip_prefix("logs/").and_then(|rest| rest.split_once('/')).unwrap_or_default()
}

/// Only a machine has a kubelet.
fn is_machine(folder: &str, files: &[String]) -> bool {
    files.iter().any(|file| parts(file) == (folder, "kubelet.log"))
}

fn mentions(text: &str, name: &str) -> usize {
    text.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| *word == name).count()
}

impl<'a> Subject<'a> {
    pub fn of(violation: &Violation, files: &'a [String]) -> Self {
        let whole = format!("{} {}", violation.message, violation.evidence.join(" "));
        let texts = [violation.message.to_lowercase(), whole.to_lowercase()];
        let clues = texts.iter().flat_map(|text| CLUES.iter().filter(|(clue, _)| text.contains(*clue)));
        let components = clues.flat_map(|(_, logs)| *logs).chain(usual_logs(violation.invariant)).copied().collect();

        let mut folders = Vec::from_iter(files.iter().map(|file| parts(file).0));
        folders.dedup();
        folders.retain(|folder| is_machine(folder, files));
        // The evidence may list every machine, so it counts only if the message names none.
        let named_in = |text: &str| Vec::from_iter(folders.iter().copied().filter(|name| mentions(text, name) > 0));
        let mut machines =
            Some(named_in(&violation.message)).filter(|named| !named.is_empty()).unwrap_or_else(|| named_in(&whole));
        machines.sort_by_key(|name| Reverse(mentions(&whole, name)));
        Self { components, machines }
    }

    pub fn rank(&self, file: &str) -> Rank {
        let (folder, name) = parts(file);
        let component = self.components.iter().position(|start| name.starts_with(start));
        let machine = self.machines.iter().position(|machine| *machine == folder);
        let is_anywhere = self.machines.is_empty() || ["tool", "managers"].contains(&folder);
        let nearness = match (component, machine) {
            (Some(_), Some(_)) => Nearness::Subject,
            (Some(_), None) if is_anywhere => Nearness::Subject,
            (Some(_), None) => Nearness::SameComponent,
            (None, Some(_)) => Nearness::SameMachine,
            (None, None) => Nearness::Other,
        };
        Rank { nearness, component: component.unwrap_or(usize::MAX), machine: machine.unwrap_or(usize::MAX) }
    }
}
