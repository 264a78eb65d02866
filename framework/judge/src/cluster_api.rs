//! What Cluster API's objects said when a run ended, and how much its managers asked of the API servers.

use std::collections::BTreeMap;

use rollcage_core::history::{Condition, MachineObject};
use rollcage_core::time::Millis;
use serde::Serialize;

use crate::state::RunState;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterApiState {
    pub machines: BTreeMap<String, MachineObject>,
    /// Of the control plane and of those Machines, by object and type.
    pub conditions: BTreeMap<String, BTreeMap<String, Condition>>,
    /// By cluster: `management` and `workload`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub requests_per_second: BTreeMap<&'static str, Rate>,
}

/// Over the rollout, and in its busiest sample.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Rate {
    pub mean: f64,
    pub peak: f64,
}

/// The managers' requests to one cluster, each count with the time that it took.
#[derive(Default)]
pub struct Samples(Vec<(u64, Millis)>);

impl Samples {
    pub fn add(&mut self, requests: u64, millis: Millis) {
        self.0.extend((millis > 0).then_some((requests, millis)));
    }

    fn rate(&self) -> Option<Rate> {
        let per_second = |requests: f64, millis: f64| (10_000.0 * requests / millis).round() / 10.0;
        let samples = || self.0.iter().map(|&(requests, millis)| (requests as f64, millis as f64));
        let peak = samples().map(|(requests, millis)| per_second(requests, millis)).reduce(f64::max)?;
        Some(Rate { mean: per_second(samples().map(|it| it.0).sum(), samples().map(|it| it.1).sum()), peak })
    }
}

impl ClusterApiState {
    pub(crate) fn of(run: &RunState) -> Option<Self> {
        let (machines, mut conditions) = (run.world.machine_objects.clone()?, run.conditions.clone());
        conditions.retain(|object, _| object.strip_prefix("Machine/").is_none_or(|name| machines.contains_key(name)));
        let rates = run.manager_requests.iter().filter_map(|(cluster, samples)| Some((*cluster, samples.rate()?)));
        Some(Self { machines, conditions, requests_per_second: rates.collect() })
    }
}

/// Each cluster for which the scenario has a limit, with that limit and the mean, if it was measured.
pub(crate) fn limited_rates(run: &RunState) -> impl Iterator<Item = (&'static str, f64, Option<f64>)> {
    let limits = run.scenario.expect.max_manager_requests.unwrap_or_default();
    [("management", limits.management), ("workload", limits.workload)].into_iter().filter_map(|(cluster, limit)| {
        let mean = run.manager_requests.get(cluster).and_then(Samples::rate).map(|rate| rate.mean);
        // Managers that run are never silent.
        Some((cluster, limit?, mean.filter(|mean| *mean > 0.0)))
    })
}
