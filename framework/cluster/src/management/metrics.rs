//! What the managers' own metrics say of their requests and their work.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::{Instant, sleep};

use super::Management;
use super::bare::LIMIT;

const READ: &str = include_str!("../../scripts/metrics.sh");
/// A controller may put an object back in its queue for a second, where the metrics do not show it.
const QUIET_LOOKS: usize = 3;

struct Sample {
    manager: String,
    /// Differs after a restart, from which the counters begin again.
    process: String,
    /// With its labels.
    metric: String,
    value: f64,
}

/// Counts the requests that have been sent since it last looked.
#[derive(Default)]
pub struct RequestCounter(BTreeMap<(String, String), f64>);

impl RequestCounter {
    /// To the management cluster, and to the cluster under test.
    pub async fn count(&mut self, management: &Management) -> [u64; 2] {
        let endpoint = format!("host=\"{}:", management.service.network.subnet.endpoint());
        self.add(management.samples().await, |metric| management.is_self_hosted() || metric.contains(&endpoint))
    }

    fn add(&mut self, samples: Vec<Sample>, is_of_workload: impl Fn(&str) -> bool) -> [u64; 2] {
        let mut counts = [0; 2];
        for Sample { process, metric, value, .. } in samples {
            if metric.starts_with("rest_client_requests_total") {
                let count = &mut counts[usize::from(is_of_workload(&metric))];
                *count += (value - self.0.insert((process, metric), value).unwrap_or_default()) as u64;
            }
        }
        counts
    }
}

fn parse<'a>(container: &'a str, output: &'a str) -> impl Iterator<Item = Sample> + 'a {
    output.lines().filter_map(move |line| {
        let ((manager, rest), (_, value)) = (line.split_once(' ')?, line.rsplit_once(' ')?);
        let (process, metric) = rest.strip_suffix(value)?.split_once(' ')?;
        let process = format!("{container} {process}");
        Some(Sample { manager: manager.into(), process, metric: metric.into(), value: value.parse().ok()? })
    })
}

/// Whether the core and control-plane managers have reached the cluster, looked at it, and have nothing left to do.
fn is_quiet(samples: &[Sample]) -> bool {
    let sum = |manager: &str, metric: &str| -> f64 {
        let own = samples.iter().filter(|it| it.manager.starts_with(manager) && it.metric.starts_with(metric));
        own.map(|sample| sample.value).sum()
    };
    let has_looked = |manager| sum(manager, "controller_runtime_reconcile_total") > 0.0 && sum(manager, "capi_") > 0.0;
    has_looked("core") && has_looked("kcp") && sum("", "workqueue_depth") + sum("", "controller_runtime_active") == 0.0
}

impl Management {
    async fn samples(&self) -> Vec<Sample> {
        let read = async |container: rollcage_engine::Container| {
            Vec::from_iter(parse(container.name(), &container.sh(READ, &[]).await.unwrap_or_default()))
        };
        join_all(self.containers().into_iter().map(read)).await.into_iter().flatten().collect()
    }

    /// Waits until new managers have had their say on what they found. Those that keep at it are left to it.
    pub async fn await_quiet(&self) {
        let (deadline, mut looks) = (Instant::now() + LIMIT / 3, 0);
        while looks < QUIET_LOOKS && Instant::now() < deadline {
            sleep(Duration::from_secs(1)).await;
            looks = if is_quiet(&self.samples().await) { looks + 1 } else { 0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_are_counted_by_server_and_across_a_restart() {
        let mut counter = RequestCounter::default();
        let mut count = |process: u32, own: &str, other: &str| {
            let output = format!(
                "kcp-manager {process} rest_client_requests_total{{host=\"a\"}} {own}\n\
                 kcp-manager {process} rest_client_requests_total{{host=\"b\"}} {other}\n\
                 kcp-manager {process} workqueue_depth{{name=\"x y\"}} 7\n"
            );
            counter.add(parse("managers", &output).collect(), |metric| metric.contains("\"b\""))
        };
        assert_eq!([count(1, "10", "1"), count(1, "1.5e+01", "3"), count(2, "4", "0")], [[10, 1], [5, 2], [4, 0]]);
    }

    #[test]
    fn managers_are_quiet_only_once_they_have_reached_the_cluster() {
        let quiet = |connected: u8, queued: u8| {
            let lines = ["core", "kcp"].map(|name| {
                format!(
                    "{name}-manager 1 controller_runtime_reconcile_total{{}} 4\n{name}-manager 1 workqueue_depth{{}} {queued}\n\
                     {name}-manager 1 capi_cluster_cache_connection_up{{}} {connected}\n"
                )
            });
            is_quiet(&Vec::from_iter(parse("managers", &lines.concat())))
        };
        assert!(quiet(1, 0) && !quiet(0, 0) && !quiet(1, 1) && !is_quiet(&[]));
    }
}
