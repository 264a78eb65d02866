//! Refuses faults that could never fire, or never have an effect.

use super::Review;
use crate::release::Image;
use crate::scenario::*;
use crate::time::Period;

/// containerd gives up on a registry that takes 30 s to answer.
const LONGEST_PULL_DELAY: Period = Period::from_secs(25);

impl Review<'_> {
    pub(super) fn trigger(&mut self, path: &str, fault: &Fault) {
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
        let (adds, removes) = self.churn(true);
        let too_early = target.is(Role::NewNode) && matches!(event, Event::BeforeStart | Event::Start);
        self.require(!too_early, &path, format!("there is no new node at `{event}`; use `new-nodes`"));
        let wants_new = target.is(Role::NewNode) || target.is(Role::NewNodes);
        self.require(adds || !wants_new, &path, "this rollout adds no machine");
        self.require(removes || !target.is(Role::OutgoingNode), &path, "this rollout retires no machine");
    }

    /// Whether the rollout adds machines, and whether it retires any.
    fn churn(&self, count_workers: bool) -> (bool, bool) {
        let (from, to) = (self.scenario.initial(), self.scenario.desired());
        let rollout = &self.scenario.rollout;
        let replaces = rollout.force || rollout.driver == DriverKind::Exec || from.machine != to.machine;
        let exceeds = |a: &ClusterSpec, b: &ClusterSpec| {
            a.control_planes > b.control_planes || (count_workers && a.workers > b.workers)
        };
        (replaces || exceeds(&to, &from), replaces || exceeds(&from, &to))
    }

    pub(super) fn event(&mut self, path: &str, event: Event, nth: Option<u32>) {
        let rollout = &self.scenario.rollout;
        use Event::*;
        let is_of_control_plane = matches!(event, ImagesPulled | LearnerAdded | MemberPromoted | MemberRemoved);
        let (adds, removes) = self.churn(!is_of_control_plane);
        let machine = if is_of_control_plane { "control plane" } else { "machine" };
        let never = if !rollout.driver.profile().has(event) {
            Some(format!("the `{}` driver has no such step", rollout.driver))
        } else if event.is_arrival() && !adds {
            Some(format!("this rollout adds no {machine}"))
        } else if event.is_departure() && !removes {
            Some(format!("this rollout retires no {machine}"))
        } else if event == LearnerAdded && !rollout.has(Safeguard::LearnerJoin) {
            Some("`learner-join` is disabled".into())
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

    pub(super) fn injection(&mut self, fault_path: &str, fault: &Fault) {
        let (target, target_path) = (fault.target(), format!("{fault_path}.target"));
        let path = format!("{fault_path}.inject.{}", fault.inject.kind());
        let cuts_managers = self.scenario.rollout.driver == DriverKind::ClusterApi
            && target.is(Role::Driver)
            && matches!(fault.inject, Injection::Network(_));
        let is_of_driver = cuts_managers || matches!(fault.inject, Injection::Process(Process { name: None, .. }));
        let rule = "`target: driver` goes with a `process` fault that has no `name`, and any other `process` needs one; \
            with `cluster-api` it goes with `network` too";
        self.require(is_of_driver == target.is(Role::Driver), &target_path, rule);
        match &fault.inject {
            Injection::Process(process) => {
                let holds = process.action != ProcessAction::Stop || process.name != Some(Program::KubeProxy);
                self.require(holds, format!("{path}.action"), "the kubelet would start kube-proxy again; use `pause`");
                let rule = "nothing runs yet on a later machine when it is struck; use `new-node` at a later event";
                self.require(!target.is(Role::NewNodes), target_path, rule);
            }
            Injection::Network(network) => {
                let peer = network.peer.as_ref();
                let is_machines = peer.is_none_or(|peer| !peer.is(Role::Driver) && !peer.is(Role::NewNodes));
                self.require(is_machines, format!("{path}.peer"), "a peer is a machine that exists, or `all-nodes`");
                let differs = target.is_plural() || peer != Some(&target);
                self.require(differs, format!("{path}.peer"), "this is the target itself");
                let rule = "the managers reach machines only through the endpoint; leave this out";
                self.require(peer.is_none() || !cuts_managers, format!("{path}.peer"), rule);
                self.require(network.port != Some(0), format!("{path}.port"), "ports count from 1");
            }
            Injection::Token(_) => {
                let joins = target.is(Role::NewNode) || target.is(Role::NewNodes);
                self.require(joins, target_path, "only a joining machine has a token; use `new-node` or `new-nodes`");
                let has_joins = self.scenario.rollout.driver != DriverKind::KubeadmUpgrade;
                self.require(has_joins, path, "no machine joins in an upgrade in place");
            }
            Injection::Machine(_) | Injection::Webhooks(_) => {}
            Injection::EtcdLeaderFlap(flap) => {
                self.require(flap.count > 0, format!("{path}.count"), "must be at least 1");
                self.require(!target.is_plural(), target_path, "a flap hits one machine at a time");
            }
            Injection::Vip(vip) => self.vip(&path, &target_path, vip, &target),
            Injection::ImagePull(pull) => {
                let is_pulled = pull.image != Some(Image::Cni) || !self.scenario.cluster.disable_default_cni;
                self.require(is_pulled, format!("{path}.image"), "`cni` is Rollcage's pod network, which is disabled");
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
        let floats = self.scenario.cluster.endpoint.floats();
        let needs_address = matches!(mode, VipMode::Split | VipMode::Pin);
        let refusal = format!("`{mode}` needs a floating address; use `endpoint: vip`");
        self.require(floats || !needs_address, format!("{path}.mode"), refusal);
        let can_pin = mode != VipMode::Pin || self.scenario.cluster.endpoint != Endpoint::Lease;
        self.require(can_pin, format!("{path}.mode"), "`pin` needs keepalived; use `endpoint: vip`");
        if needs_address {
            self.require(!target.is_plural(), target_path, format!("`{mode}` takes one machine"));
        } else {
            self.require(target.is(Role::VipHolder), target_path, format!("`{mode}` always hits `vip-holder`"));
        }
    }

    fn bad_config(&mut self, path: &str, fault: &Fault, config: &BadConfig) {
        match config {
            BadConfig::PreKubeadmCommand(command) => {
                let (target, driver) = (fault.target(), self.scenario.rollout.driver);
                let before_join = matches!(fault.when.event, Event::MachineCreated | Event::ImagesPulled);
                let runs = target.is(Role::NewNodes)
                    || (target.is(Role::NewNode) && before_join)
                    || (driver == DriverKind::KubeadmUpgrade && fault.when.event != Event::NodeDrained);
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
}
