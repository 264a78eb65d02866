//! How much Cluster API's managers ask of a cluster's API.

use rollcage_core::time::Millis;

use crate::verdict::Rate;

/// The managers' requests to one cluster, each count with the time that it took.
#[derive(Default)]
pub struct Samples(Vec<(u64, Millis)>);

impl Samples {
    pub fn add(&mut self, requests: u64, millis: Millis) {
        self.0.extend((millis > 0).then_some((requests, millis)));
    }

    pub fn rate(&self) -> Option<Rate> {
        let per_second = |requests: f64, millis: f64| (10_000.0 * requests / millis).round() / 10.0;
        let samples = || self.0.iter().map(|&(requests, millis)| (requests as f64, millis as f64));
        let peak = samples().map(|(requests, millis)| per_second(requests, millis)).reduce(f64::max)?;
        Some(Rate { mean: per_second(samples().map(|it| it.0).sum(), samples().map(|it| it.1).sum()), peak })
    }
}
