//! Refuses scenarios that are well formed but cannot be run, or could prove nothing.

use super::*;
use crate::release::{Release, Version};
use crate::time::Period;

/// containerd gives up on a registry that takes 30 s to answer.
const LONGEST_PULL_DELAY: Period = Period::from_secs(25);

/// Returns each mistake with the dotted path of its field.
pub(super) fn mistakes(scenario: &Scenario) -> Vec<(String, String)> {
    let mut review = Review { scenario, found: Vec::new() };
    review.name();
    review.specs();
    review.periods();
    for (index, fault) in scenario.faults.iter().enumerate() {
        review.trigger(&format!("faults.{index}"), fault);
        review.injection(&format!("faults.{index}"), fault);
    }
    review.expectation();
    review.found
}

struct Review<'a> {
    scenario: &'a Scenario,
    found: Vec<(String, String)>,
}

impl Review<'_> {
    fn require(&mut self, holds: bool, path: impl Into<String>, cause: impl Into<String>) {
        if !holds {
            self.found.push((path.into(), cause.into()));
        }
    }

    fn name(&mut self) {
        let name = &self.scenario.name;
        let valid = name.len() <= 100
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let rule = "a name becomes a folder: use up to 100 letters, digits, `-`, `_` and `.`, a letter or digit first";
        self.require(valid, "name", rule);
        let taken = ["junit.xml", "result.json", "index.html"].contains(&&**name);
        self.require(!taken, "name", "that name belongs to a report in the output folder");
    }

    fn specs(&mut self) {
        let Scenario { cluster, rollout, .. } = self.scenario;
        self.spec("cluster", Some(cluster.version), Some(cluster.control_planes));
        self.flags("cluster.apiServerArgs", cluster.api_server_args.keys());
        for (path, change) in [("rollout.to", Some(&rollout.to)), ("rollout.correction", rollout.correction.as_ref())] {
            let Some(change) = change else { continue };
            self.spec(path, change.version, change.control_planes);
            self.flags(&format!("{path}.apiServerArgs"), change.api_server_args.keys());
            if let Some(to) = change.version.filter(|to| Release::refusal(*to).is_none()) {
                let (from, path) = (cluster.version, format!("{path}.version"));
                let skips = format!("{from} to {to} skips a minor version, which Kubernetes forbids");
                self.require(to.minor <= from.minor.saturating_add(1), &path, skips);
                self.require(to.minor >= from.minor, &path, format!("{from} to {to} goes back a minor version"));
            }
        }
        let changes = self.scenario.initial() != self.scenario.desired();
        self.require(
            changes || rollout.force,
            "rollout",
            "`to` changes nothing; change something, or set `force: true`",
        );
        let corrects = rollout.correction.is_none() || self.scenario.corrected() != self.scenario.desired();
        self.require(corrects, "rollout.correction", "the correction changes nothing in `to`");
    }

    fn spec(&mut self, path: &str, version: Option<Version>, control_planes: Option<usize>) {
        if let Some(refusal) = version.and_then(Release::refusal) {
            self.require(false, format!("{path}.version"), refusal);
        }
        let supported = control_planes.is_none_or(|count| [1, 3, 5].contains(&count));
        self.require(supported, format!("{path}.controlPlanes"), "a cluster has 1, 3 or 5 control planes");
    }

    fn flags<'a>(&mut self, path: &str, flags: impl Iterator<Item = &'a String>) {
        for flag in flags {
            let valid = flag.starts_with(|c: char| c.is_ascii_alphanumeric())
                && flag.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            self.require(valid, format!("{path}.{flag}"), "write the flag's bare name, as in `audit-log-maxage: 7`");
        }
    }

    fn periods(&mut self) {
        let rollout = &self.scenario.rollout;
        for (field, period) in [
            ("timeout", rollout.timeout),
            ("stallAfter", rollout.stall_after()),
            ("bootstrapTokenTtl", rollout.bootstrap_token_ttl),
            ("nodeStartupTimeout", rollout.node_startup_timeout),
        ] {
            self.require(period >= Period::from_secs(1), format!("rollout.{field}"), "must be at least 1s");
        }
        let reachable = rollout.stall_after.is_none_or(|stall| stall < rollout.timeout);
        self.require(reachable, "rollout.stallAfter", format!("must be shorter than `timeout`, {}", rollout.timeout));
    }

    fn trigger(&mut self, path: &str, fault: &Fault) {
        let When { event, nth, .. } = fault.when;
        self.event(&format!("{path}.when"), event, Some(nth));
        match fault.until {
            Until::Event { event: last, nth: last_nth } => {
                self.event(&format!("{path}.until"), last, last_nth);
                let passed = last == Event::BeforeStart
                    || (last == Event::Start && event != Event::BeforeStart)
                    || (last == event && last_nth.is_some_and(|last_nth| last_nth <= nth));
                self.require(!passed, format!("{path}.until"), "that event is over by the time the fault fires");
            }
            Until::After(period) => self.require(period.millis() > 0, format!("{path}.until"), "must be more than 0s"),
            Until::Halted => {}
        }
        let (target, path) = (fault.target(), format!("{path}.target"));
        let (adds, removes) = self.churn();
        let too_early = target.is(Role::NewNode) && matches!(event, Event::BeforeStart | Event::Start);
        self.require(!too_early, &path, format!("there is no new node at `{event}`; use `new-nodes`"));
        let wants_new = target.is(Role::NewNode) || target.is(Role::NewNodes);
        self.require(adds || !wants_new, &path, "this rollout adds no machine");
        self.require(removes || !target.is(Role::OutgoingNode), &path, "this rollout retires no machine");
    }

    /// Whether the rollout adds machines, and whether it retires any.
    fn churn(&self) -> (bool, bool) {
        let (from, to) = (self.scenario.initial(), self.scenario.desired());
        let replaces = self.scenario.rollout.force || from.machine != to.machine;
        (replaces || to.control_planes > from.control_planes, replaces || to.control_planes < from.control_planes)
    }

    fn event(&mut self, path: &str, event: Event, nth: Option<u32>) {
        let rollout = &self.scenario.rollout;
        let (adds, removes) = self.churn();
        let never = if !rollout.driver.profile().has(event) {
            Some(format!("the `{}` driver has no such step", rollout.driver))
        } else if event.is_arrival() && !adds {
            Some("this rollout adds no machine".into())
        } else if event.is_departure() && !removes {
            Some("this rollout retires no machine".into())
        } else if event == Event::NodeDrained && !rollout.has(Safeguard::RemoveNode) {
            Some("`remove-node` is disabled".into())
        } else if event == Event::MemberRemoved && !rollout.has(Safeguard::RemoveMember) {
            Some("`remove-member` is disabled".into())
        } else {
            None
        };
        if let Some(reason) = never {
            self.require(false, format!("{path}.event"), format!("`{event}` never comes: {reason}"));
        }
        self.require(nth != Some(0), format!("{path}.nth"), "`nth` counts from 1");
        let repeats = !matches!(event, Event::BeforeStart | Event::Start);
        self.require(repeats || nth <= Some(1), format!("{path}.nth"), format!("`{event}` comes only once"));
    }

    fn injection(&mut self, fault_path: &str, fault: &Fault) {
        let (target, target_path) = (fault.target(), format!("{fault_path}.target"));
        let path = format!("{fault_path}.inject.{}", fault.inject.kind());
        match &fault.inject {
            Injection::EtcdLeaderFlap(flap) => {
                self.require(flap.count > 0, format!("{path}.count"), "must be at least 1");
                self.require(!target.is_plural(), target_path, "a flap hits one machine at a time");
            }
            Injection::Vip(vip) => self.vip(&path, &target_path, vip, &target),
            Injection::ImagePull(pull) => {
                let (slow, path) = (pull.error == PullError::Slow, format!("{path}.delay"));
                self.require(slow || pull.delay.is_none(), &path, "`delay` goes with `error: slow`");
                let bearable = (Period::from_secs(1)..=LONGEST_PULL_DELAY).contains(&pull.delay());
                self.require(bearable, &path, format!("must be from 1s to {LONGEST_PULL_DELAY}, or the pull fails"));
            }
            Injection::BadConfig(config) => self.bad_config(&format!("{path}.{}", config.field()), fault, config),
        }
    }

    fn vip(&mut self, path: &str, target_path: &str, vip: &Vip, target: &Target) {
        let mode = vip.mode;
        let repeats = vip.count.is_some() || vip.every.is_some();
        self.require(!repeats || mode == VipMode::Flap, path, "`count` and `every` go with `mode: flap`");
        self.require(vip.count() > 0, format!("{path}.count"), "must be at least 1");
        let floats = self.scenario.cluster.endpoint != Endpoint::Proxy;
        let needs_address = matches!(mode, VipMode::Split | VipMode::Pin);
        let refusal = format!("`{mode}` needs a floating address; use `endpoint: vip`");
        self.require(floats || !needs_address, format!("{path}.mode"), refusal);
        if needs_address {
            self.require(!target.is_plural(), target_path, format!("`{mode}` takes one machine"));
        } else {
            self.require(target.is(Role::VipHolder), target_path, format!("`{mode}` always hits `vip-holder`"));
        }
    }

    fn bad_config(&mut self, path: &str, fault: &Fault, config: &BadConfig) {
        match config {
            BadConfig::PreKubeadmCommand(command) => {
                let before_join = matches!(fault.when.event, Event::MachineCreated | Event::ImagesPulled);
                let runs = fault.target().is(Role::NewNodes) || (fault.target().is(Role::NewNode) && before_join);
                let rule =
                    "it would never run: target `new-nodes`, or `new-node` at `machine-created` or `images-pulled`";
                self.require(runs, path, rule);
                self.require(!command.trim().is_empty(), path, "the command is empty");
            }
            BadConfig::ApiServerArgs(args) => {
                self.require(!args.is_empty(), path, "give at least one flag");
                self.flags(path, args.keys());
            }
            BadConfig::KubeletConfig(fields) => self.require(!fields.is_empty(), path, "give at least one field"),
            BadConfig::File { path: file, .. } => {
                let valid = file.starts_with('/') && !file.ends_with('/') && !file.contains('\0');
                self.require(valid, format!("{path}.path"), "must be the absolute path of a file");
                let shared = file.split('/').any(|part| part == "..")
                    || file
                        .split('/')
                        .find(|part| !["", "."].contains(part))
                        .is_some_and(|top| ["proc", "sys", "dev"].contains(&top));
                let rule = "must not hold `..` or lie under /proc, /sys or /dev, which machines share with the host";
                self.require(!shared, format!("{path}.path"), rule);
            }
        }
    }

    fn expectation(&mut self) {
        let expect = &self.scenario.expect;
        let reproduces = !expect.violation.is_empty();
        let conflict = "a scenario that expects a `violation` ends `unsafe`; remove `outcome`";
        self.require(!reproduces || expect.outcome.is_none(), "expect.outcome", conflict);
        self.require(reproduces || expect.tolerate.is_empty(), "expect.tolerate", "`tolerate` goes with `violation`");
        self.require(expect.log.iter().all(|text| !text.trim().is_empty()), "expect.log", "any log holds empty text");
    }
}
