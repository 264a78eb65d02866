//! `--jobs`: how many scenarios the engine has room for side by side.

use rollcage_cluster::subnet::Subnet;
use rollcage_core::scenario::{ClusterSpec, Scenario};
use rollcage_engine::Inotify;

use super::{Runner, most_machines};

/// A starved cluster makes its run inconclusive, and one of four control planes fills this many.
const CORES_FOR_FOUR: usize = 2;
const MACHINE_MEMORY: u64 = 800 << 20;
/// For the registry, and for Cluster API's managers if there are any.
const SERVICE_MEMORY: u64 = 1 << 30;

impl Runner {
    /// Says so if it is fewer than wanted.
    pub fn jobs(&self, wanted: usize, scenarios: &[&Scenario]) -> usize {
        let jobs = self.room().jobs(wanted, scenarios);
        if jobs < wanted {
            self.options
                .console
                .note(&format!("The engine has room for {jobs} of these scenarios at a time, and not {wanted}."));
        }
        jobs
    }

    /// Whether one more cluster can be made while this many are at work. It needs the processor only briefly.
    pub fn has_room_ahead(&self, jobs: usize, scenario: &Scenario) -> bool {
        Room { cores: usize::MAX, ..self.room() }.jobs(jobs + 1, &[scenario]) > jobs
    }

    fn room(&self) -> Room {
        Room {
            cores: self.host.ncpu.unwrap_or(1) as usize,
            memory: self.host.mem_total.unwrap_or_default() as u64,
            machines: self.inotify.as_ref().map_or(usize::MAX, Inotify::most_machines),
        }
    }
}

struct Room {
    cores: usize,
    memory: u64,
    /// As many as the host's inotify limits allow.
    machines: usize,
}

impl Room {
    /// As many as would fit if each were the largest. One always does.
    fn jobs(&self, wanted: usize, scenarios: &[&Scenario]) -> usize {
        let fitting = |scenario: &&Scenario| {
            let specs = [scenario.initial(), scenario.desired(), scenario.corrected()];
            let most = |count: fn(&ClusterSpec) -> usize| specs.iter().map(count).max().unwrap_or_default();
            let control_planes = most(|spec| spec.control_planes) + 1;
            let services = 1 + u64::from(scenario.rollout.driver.profile().has_managers);
            let machines = most_machines(scenario);
            let memory = MACHINE_MEMORY * machines as u64 + SERVICE_MEMORY * services;
            // Two clusters cannot publish the same port of the host.
            let is_alone = scenario.cluster.kind.as_ref().is_some_and(|config| config.publishes_ports());
            // A lone control plane under `kubeadm upgrade` gets no company, and mostly waits.
            let is_light = control_planes == 2 && !scenario.adds_machines();
            let by_cores = self.cores / if is_light { 1 } else { CORES_FOR_FOUR * control_planes.div_ceil(4) };
            if is_alone { 1 } else { by_cores.min((self.memory / memory) as usize).min(self.machines / machines) }
        };
        scenarios.iter().map(fitting).chain([wanted, Subnet::pool().count()]).min().unwrap_or(1).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scarcest_of_cores_memory_and_inotify_decides() {
        let within = |machines, cores, gibibytes: u64, control_planes| {
            let text = format!(
                "{{apiVersion: rollcage/v1, kind: Scenario, name: s, rollout: {{force: true}}, \
                  cluster: {{version: 1.34.3, controlPlanes: {control_planes}}}}}"
            );
            Room { cores, memory: gibibytes << 30, machines }
                .jobs(6, &[&rollcage_core::scenario::load("s", &text, &[]).unwrap()])
        };
        let jobs = |cores, gibibytes, control_planes| within(usize::MAX, cores, gibibytes, control_planes);
        assert_eq!([within(4, 8, 64, 3), within(4, 8, 64, 1), within(18, 8, 64, 3)], [1, 2, 4]);
        assert_eq!([jobs(1, 1, 3), jobs(8, 64, 3), jobs(8, 9, 3), jobs(8, 64, 5), jobs(64, 64, 1)], [1, 4, 2, 2, 6]);
    }
}
