//! `network`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FaultKind, FaultReview};
use crate::scenario::{Act, Effect, Management, Part, Role, Rollout, Target, Text};
use crate::time::Period;

named_enum! {
    #[derive(Default)]
    Direction {
        In = "in",
        Out = "out",
        #[default]
        Both = "both",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// Everyone when absent, clients included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<Target>,
    /// A TCP or UDP port at either end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    pub direction: Direction,
    /// All of the packets when neither this nor `delay` is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss: Option<Percent>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay: Option<Period>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jitter: Option<Period>,
}

const LONGEST_DELAY: Period = Period::from_secs(10);

impl Network {
    /// Whether the target is simply cut off, which the others are built to notice.
    pub fn is_total(&self) -> bool {
        Self { loss: None, ..self.clone() } == Self::default() && self.loss() == 100
    }

    /// In percent.
    pub fn loss(&self) -> u8 {
        self.loss.map_or(if self.delay.is_some() { 0 } else { 100 }, |percent| percent.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Text")]
pub struct Percent(pub u8);

impl TryFrom<Text> for Percent {
    type Error = String;

    fn try_from(Text(text): Text) -> Result<Self, String> {
        let number = text.trim_end_matches('%').parse().ok().filter(|number| (1..=100).contains(number));
        number.map(Self).ok_or_else(|| format!("`{text}` is not a whole percentage from 1 to 100"))
    }
}

impl FaultKind for Network {
    fn effect(&self) -> Effect {
        let cut = match self.port {
            None => Effect::on_whole_machine(if self.is_total() { Act::Cut } else { Act::PartialCut }),
            Some(2380) => Effect::new(Act::PartialCut, &[Part::Etcd]),
            Some(6443) => Effect::new(Act::PartialCut, &[Part::ApiServer, Part::Kubelet, Part::KubeProxy]),
            Some(_) => Effect::new(Act::PartialCut, &[Part::Network]),
        };
        match self.delay.filter(|_| self.loss() == 0) {
            Some(delay) => cut.slowed_by(delay),
            None => cut,
        }
    }

    fn detail(&self) -> String {
        let (ways, link) = match self.direction {
            Direction::In => ("inbound", "from"),
            Direction::Out => ("outbound", "to"),
            Direction::Both => ("both ways", "with"),
        };
        let port = self.port.map(|port| format!(" on port {port}")).unwrap_or_default();
        let peer = self.peer.as_ref().map(|peer| format!(" {link} {peer}")).unwrap_or_default();
        let jitter = self.jitter.map(|jitter| format!(" ± {jitter}")).unwrap_or_default();
        let harms = [
            (self.loss() > 0).then(|| format!("{}% loss", self.loss())),
            self.delay.map(|delay| format!("{delay}{jitter} delay")),
        ];
        format!("{} {ways}{port}{peer}", Vec::from_iter(harms.into_iter().flatten()).join(" and "))
    }

    fn can_hit_driver(&self, rollout: &Rollout) -> bool {
        rollout.driver.profile().has_managers && self.delay.is_none()
    }

    fn review(&self, review: &mut FaultReview<'_, '_>) {
        if let Some(peer) = &self.peer {
            review.machine("peer", peer);
            let is_machines = !peer.is(Role::Driver) && !peer.is(Role::NewNodes);
            review.require(is_machines, "peer", "a peer is a machine that exists, or `all-nodes`");
            review.require(review.target.is_plural() || *peer != review.target, "peer", "this is the target itself");
            let rule = "the managers reach machines only through the endpoint; leave this out";
            review.require(!review.target.is(Role::Driver), "peer", rule);
        }
        let is_hosted = review.scenario().rollout.cluster_api.management == Management::SelfHosted;
        let rule = "self-hosted managers have no network of their own; cut off a machine";
        review.require_of_target(!is_hosted || !review.target.is(Role::Driver), rule);
        let is_bearable = self.delay.is_none_or(|delay| (Period::from_millis(1)..=LONGEST_DELAY).contains(&delay));
        review.require(is_bearable, "delay", format!("must be from 1ms to {LONGEST_DELAY}"));
        review.require(self.jitter <= self.delay, "jitter", "give a `delay` that is at least as long");
        review.require(self.delay.is_none() || self.loss() < 100, "loss", "this leaves no packet to delay");
        review.require(self.port != Some(0), "port", "ports count from 1");
    }
}
