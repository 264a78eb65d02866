//! What Cluster API's objects said when a run ended, and how much its managers asked of the API servers.

use crate::state::{RunState, Samples};
use crate::verdict::ClusterApiState;

pub fn last_state(run: &RunState) -> Option<ClusterApiState> {
    let (machines, mut conditions) = (run.world.machine_objects.clone()?, run.conditions.clone());
    conditions.retain(|object, _| object.strip_prefix("Machine/").is_none_or(|name| machines.contains_key(name)));
    let rates = run.manager_requests.iter().filter_map(|(cluster, samples)| Some((*cluster, samples.rate()?)));
    Some(ClusterApiState { machines, conditions, requests_per_second: rates.collect() })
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
