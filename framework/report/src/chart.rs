//! Where a timeline's bands and ticks are drawn, and what its colours mean.

use rollcage_core::history::PROBE_TIMEOUT;
use rollcage_core::time::{Millis, SECOND, clock, seconds};

use crate::timeline::{Band, Lane, Timeline};

/// The style sheet shows the ticks of level 0 on any axis, and one more level whenever its width doubles.
const LEVELS: u32 = 7;
const LABELS_AT_LEVEL_0: u64 = 5;

const LEGEND: [(&str, &str); 13] = [
    ("stage", "stage of the run"),
    ("step", "rollout step"),
    ("armed", "fault armed"),
    ("struck", "fault acting"),
    ("working", "working, as it was"),
    ("changed", "working, new or upgraded"),
    ("starting", "starting, or etcd learner"),
    ("leaving", "cordoned"),
    ("broken", "broken, or requests failing"),
    ("leader", "etcd leader"),
    ("follower", "etcd follower"),
    ("unsure", "no leader, or no single holder"),
    ("holder", "takes the endpoint's traffic"),
];

/// Each is a multiple of the one before, so that ticks of two levels never crowd each other.
fn spacings() -> impl Iterator<Item = Millis> {
    [1, 5, 15].into_iter().chain((0..32).map(|doublings| 30 << doublings)).map(|seconds: u64| seconds * SECOND)
}

impl Timeline {
    fn length(&self) -> Millis {
        (self.to - self.from).max(1)
    }

    fn percent(&self, at: Millis) -> f64 {
        100.0 * (at.clamp(self.from, self.to) - self.from) as f64 / self.length() as f64
    }

    pub(crate) fn left(&self, at: Millis) -> String {
        format!("left:{:.3}%", self.percent(at))
    }

    /// Absent for a band that was over before the timeline begins.
    pub(crate) fn extent(&self, band: &Band) -> Option<String> {
        let to = band.to.unwrap_or(self.to);
        (to > self.from)
            .then(|| format!("{};width:{:.3}%", self.left(band.from), self.percent(to) - self.percent(band.from)))
    }

    pub(crate) fn detail(&self, lane: &Lane, band: &Band) -> String {
        let (title, to) = (&lane.full_title, band.to.unwrap_or(self.to));
        format!(
            "{title}, {} to {} ({}): {}",
            clock(band.from),
            clock(to),
            seconds(to.saturating_sub(band.from)),
            band.text
        )
    }

    /// Each look that is drawn, with its meaning.
    pub(crate) fn legend(&self) -> Vec<(&'static str, &'static str)> {
        let drawn =
            Vec::from_iter(self.lanes().flat_map(|lane| &lane.bands).filter(|band| self.extent(band).is_some()));
        LEGEND.into_iter().filter(|(look, _)| drawn.iter().any(|band| band.look == *look)).collect()
    }

    /// Each with its label, and the first level that has room for it.
    pub(crate) fn ticks(&self) -> Vec<(Millis, String, usize)> {
        let spacing = |level| spacings().find(|spacing| spacing * (LABELS_AT_LEVEL_0 << level) >= self.length());
        let levels = Vec::from_iter((0..LEVELS).filter_map(spacing));
        let Some(&finest) = levels.last() else { return Vec::new() };
        let tick = |at: Millis| {
            let label = format!("{}:{:02}", at / 60_000, at / SECOND % 60);
            Some((at, label, levels.iter().position(|spacing| at.is_multiple_of(*spacing))?))
        };
        (self.from.next_multiple_of(finest)..self.to).step_by(finest as usize).filter_map(tick).collect()
    }

    /// Points in a box of 100 by 100. The scale is logarithmic, from 1 ms to the probes' timeout.
    pub(crate) fn latency_points(&self) -> String {
        let point = |(at, millis): (&Millis, &Millis)| {
            let height = (*millis.max(&1) as f64).log(PROBE_TIMEOUT as f64).min(1.0);
            format!("{:.3},{:.0} ", self.percent(*at), 100.0 - 100.0 * height)
        };
        self.latency.iter().map(point).collect()
    }
}
