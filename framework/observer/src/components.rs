//! Follows each machine's processes and static pod manifests, and how long they wait for the processor.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use rollcage_cluster::Cluster;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::{Component, Components, Fact, MachineName, Source, started};
use rollcage_core::scenario::Program;
use rollcage_core::time::{Millis, SECOND};
use rollcage_recorder::Recorder;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use crate::inspect::inspect_machine;
use crate::poller::Poller;

const FOLLOW: &str = include_str!("../scripts/components.sh");
const LONGEST_SILENCE: Millis = 6 * SECOND;

#[derive(Default)]
pub struct ComponentsPoller {
    /// For each machine, its watcher and when that last spoke.
    watchers: BTreeMap<MachineName, (AbortOnDropHandle<Result<()>>, Arc<AtomicU64>)>,
}

impl Poller for ComponentsPoller {
    const SOURCE: Source = Source::Machines;
    const PERIOD: Duration = Duration::from_millis(500);

    async fn look(&mut self, cluster: &Arc<Cluster>) -> bool {
        let (recorder, machines) = (&cluster.recorder, cluster.machines.list());
        self.watchers.retain(|name, _| machines.iter().any(|machine| machine.name == *name));
        let mut hears_all = true;
        for machine in machines {
            let start = |heard: &Arc<AtomicU64>| {
                AbortOnDropHandle::new(tokio::spawn(watch(recorder.clone(), machine.clone(), heard.clone())))
            };
            let (watcher, heard) = self.watchers.entry(machine.name.clone()).or_insert_with(|| {
                let heard = Arc::new(AtomicU64::new(recorder.now()));
                (start(&heard), heard)
            });
            // One that has been reset is watched for its return.
            if !recorder.world(|world| world.machine(&machine.name).is_some_and(|view| view.running || view.destroyed))
            {
                heard.store(recorder.now(), Ordering::Relaxed);
            } else if watcher.is_finished() {
                *watcher = start(heard);
            }
            hears_all &= heard.load(Ordering::Relaxed) + LONGEST_SILENCE > recorder.now();
        }
        hears_all
    }
}

async fn watch(recorder: Recorder, machine: Machine, heard: Arc<AtomicU64>) -> Result<()> {
    let (mut lines, name) = (machine.container.follow_bash(FOLLOW, &[]).await?, &machine.name);
    let (mut known, mut sampled, mut inspections) = (Components::new(), None, JoinSet::new());
    let mut has_joined = false;
    while let Some(line) = lines.next_line().await? {
        let now = recorder.now();
        heard.store(now, Ordering::Relaxed);
        if let Some(state) = line.strip_prefix("state ") {
            let components = parse(state);
            recorder.record(Fact::Components { machine: name.clone(), components: components.clone() });
            let has_stopped = known.iter().any(|(program, old)| {
                old.process.is_some() && components.get(program).is_none_or(|new| new.process.is_none())
            });
            if has_stopped || started(&known, &components).next().is_some() {
                while inspections.try_join_next().is_some() {}
                inspections.spawn(inspect_machine(recorder.clone(), machine.clone()));
            }
            known = components;
        } else if let Some(answer) = line.strip_prefix("joined ") {
            let was_out = recorder.world(|world| world.machine(name).is_some_and(|view| view.destroyed));
            let is_out = answer == "no" && (has_joined || was_out);
            has_joined = answer == "yes";
            if is_out != was_out {
                recorder.record(Fact::Reset { machine: name.clone(), is_out });
                recorder.record(Fact::Components { machine: name.clone(), components: known.clone() });
            }
        } else if let Some(Ok(nanoseconds)) = line.strip_prefix("waited ").map(str::parse::<u64>)
            // The first sample covers all the time since the processes started.
            && let Some(before) = sampled.replace(now)
        {
            let (millis, waited) = (now - before, nanoseconds / 1_000_000);
            recorder.record(Fact::Delay { machine: Some(name.clone()), millis, waited: waited.min(millis) });
        }
    }
    Ok(())
}

fn parse(state: &str) -> Components {
    let component = |word: &str| {
        let (name, fields) = word.split_once('=')?;
        let [process, healthy, manifest] = Vec::from_iter(fields.split(':'))[..] else { return None };
        let filled = |field: &str| (!field.is_empty()).then(|| field.to_owned());
        let component =
            Component { process: filled(process), healthy: !healthy.is_empty(), manifest: filled(manifest) };
        (component != Component::default()).then_some((Program::from_name(name)?, component))
    };
    state.split_whitespace().filter_map(component).collect()
}
