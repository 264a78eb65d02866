//! `skew`: the versions that really run stay within Kubernetes' skew policy.
//!
//! A control plane's kubelet, controller manager and scheduler are held to its own API server. A worker's kubelet
//! and every kube-proxy go through the endpoint, and so are held to them all.

use rollcage_core::history::{Checkpoint, Fact, MachineView, Record, Software};
use rollcage_core::release::Version;
use rollcage_core::scenario::Program;

use super::{Check, Conclusion, Finding};
use crate::state::RunState;

/// How many minor versions each program may be behind an API server.
const MOST_BEHIND: [(Program, u16); 5] = [
    (Program::ApiServer, 1),
    (Program::ControllerManager, 1),
    (Program::Scheduler, 1),
    (Program::Kubelet, 3),
    (Program::KubeProxy, 3),
];

#[derive(Default)]
pub struct Skew {
    first: Option<Finding>,
    looked: bool,
    /// A program whose version was not known at the latest look at rest.
    unknown: Option<String>,
}

fn running(view: &MachineView, program: Program) -> Option<Version> {
    view.software.as_ref()?.versions.get(program.name()).copied()
}

/// The earlier minor that an API server acts as, under `--emulated-version=1.36` or `kube=1.36`.
fn emulated(server: &MachineView) -> Option<u16> {
    let mut entries = server.software.as_ref()?.api_server_flag("emulated-version")?.split(',');
    entries.find_map(|entry| entry.trim_start_matches("kube=").strip_prefix("1.")?.parse().ok())
}

impl Check for Skew {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        if *fact == Fact::Checkpoint(Checkpoint::Settled) {
            self.unknown = unknown_version(run);
        }
        let is_news = matches!(fact, Fact::Software { .. } | Fact::Checkpoint(Checkpoint::Start));
        if !is_news || !run.started_healthy() || self.first.is_some() {
            return;
        }
        self.looked = true;
        let world = &run.world;
        let pairs = world.live().flat_map(|client| world.with(Program::ApiServer).map(move |server| (client, server)));
        self.first = pairs.into_iter().find_map(|(client, server)| {
            MOST_BEHIND.into_iter().find_map(|(program, most_behind)| {
                let is_local =
                    client.has(Program::ApiServer) && ![Program::ApiServer, Program::KubeProxy].contains(&program);
                let (version, served) = (running(client, program)?, running(server, Program::ApiServer)?);
                let rule = if is_local && client.name != server.name {
                    return None;
                } else if program != Program::ApiServer && version.minor > served.minor {
                    "it may never be newer".into()
                } else if let Some(minor) =
                    emulated(server).filter(|minor| !program.is_static_pod() && version.minor > *minor)
                {
                    format!("it may never be newer than the version that the API server emulates, 1.{minor}")
                } else if version.minor.saturating_add(most_behind) < served.minor {
                    format!("it may be at most {most_behind} minor versions older")
                } else {
                    return None;
                };
                let message = format!(
                    "{} ran {program} {version} beside the API server {served} on {}",
                    client.name, server.name
                );
                Some(Finding { at, message, evidence: vec![rule] })
            })
        });
    }

    fn conclude(&self, _: &RunState) -> Conclusion {
        if self.looked {
            Conclusion { undecided: self.unknown.clone(), ..Conclusion::of(self.first.clone()) }
        } else {
            Conclusion::skipped("the cluster did not start healthy")
        }
    }
}

/// A machine that works runs all of its programs, so each must have been seen with its version.
fn unknown_version(run: &RunState) -> Option<String> {
    run.world.live().filter(|view| run.world.defect(view).is_none()).find_map(|view| {
        let program =
            Software::PROGRAMS.into_iter().find(|program| view.has(*program) && running(view, *program).is_none())?;
        Some(format!("the version of {program} on {} could not be read", view.name))
    })
}
