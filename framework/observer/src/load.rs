//! Measures how much of the host's processor time goes to work that is not the cluster's.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use rollcage_core::history::Fact;
use rollcage_core::time::Millis;
use rollcage_lab::{Cluster, Lab};

/// A container's /proc/stat is that of the engine's host, which need not be this one.
const FOLLOW_HOST: &str = "while read -r line </proc/stat; do echo \"$line\"; sleep 2; done";
/// The unit of /proc/stat.
const TICK: Duration = Duration::from_millis(10);

struct Sample {
    at: Millis,
    total: Duration,
    idle: Duration,
    /// By container.
    own: BTreeMap<String, Duration>,
}

pub async fn watch(cluster: Arc<Cluster>) {
    let (lab, mut previous) = (&cluster.lab, None);
    let Ok(mut lines) = lab.registry.container.follow(FOLLOW_HOST).await else { return };
    while let Ok(Some(line)) = lines.next_line().await {
        let Some(sample) = take_sample(lab, &line).await else { continue };
        if let Some(fact) = previous.as_ref().and_then(|previous| compare(previous, &sample)) {
            lab.recorder.record(fact);
        }
        previous = Some(sample);
    }
}

async fn take_sample(lab: &Lab, line: &str) -> Option<Sample> {
    // user, nice, system, idle, iowait, irq, softirq, steal
    let ticks = line.split_whitespace().skip(1).take(8).map(|word| Some(TICK.mul_f64(word.parse().ok()?)));
    let times: Vec<_> = ticks.collect::<Option<_>>()?;
    let management = lab.management.iter().flat_map(|plane| [plane.server.clone(), plane.managers.clone()]);
    let machines = lab.machines.list().into_iter().map(|machine| machine.container);
    let containers = machines.chain(management).chain([lab.registry.container.clone()]);
    let own = join_all(
        containers.map(async |container| Some((container.name().into(), container.processor_time().await.ok()?))),
    );
    let at = lab.recorder.now();
    Some(Sample {
        at,
        total: times.iter().sum(),
        idle: *times.get(3)? + *times.get(4)?,
        own: own.await.into_iter().flatten().collect(),
    })
}

fn compare(before: &Sample, after: &Sample) -> Option<Fact> {
    let total = after.total.checked_sub(before.total).filter(|total| !total.is_zero())?;
    let idle = after.idle.saturating_sub(before.idle);
    let used =
        |(name, time): (&String, &Duration)| time.saturating_sub(before.own.get(name).copied().unwrap_or_default());
    let foreign = total.saturating_sub(idle + after.own.iter().map(used).sum::<Duration>());
    let percent = |part: Duration| (100.0 * part.div_duration_f64(total)) as u8;
    Some(Fact::Load { millis: after.at - before.at, idle: percent(idle), foreign: percent(foreign) })
}
