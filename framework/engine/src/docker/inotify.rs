//! Machines share root's inotify instances, and on cgroup v2 each of their containers takes some.

use anyhow::{Context, Result, ensure};
use bollard::models::SystemInfo;

use super::{Container, has_cgroup_v2};

const FOLDER: &str = "/proc/sys/fs/inotify";

struct Limit {
    name: &'static str,
    /// As much again is left for the host, and for the pods that run on only one machine.
    for_each_machine: usize,
    /// As kind advises it.
    advised: usize,
}

const LIMITS: [Limit; 2] = [
    Limit { name: "max_user_instances", for_each_machine: 40, advised: 512 },
    Limit { name: "max_user_watches", for_each_machine: 1024, advised: 524_288 },
];

/// The host's value of each limit.
pub struct Inotify(Vec<usize>);

impl Inotify {
    /// `None` on cgroup v1, and for another host's engine, whose limits only its containers can see.
    pub fn of(info: &SystemInfo) -> Result<Option<Self>> {
        let is_here = info.name.as_deref() == rustix::system::uname().nodename().to_str().ok();
        if !is_here || !has_cgroup_v2(info) {
            return Ok(None);
        }
        let read = |Limit { name, .. }: &Limit| {
            let text = std::fs::read_to_string(format!("{FOLDER}/{name}"));
            Ok(text.with_context(|| format!("cannot read {name}"))?.trim().parse()?)
        };
        Ok(Some(Self(LIMITS.iter().map(read).collect::<Result<_>>()?)))
    }

    pub async fn seen_from(container: &Container) -> Result<Self> {
        let values = container.sh(&format!(r#"cd {FOLDER}; cat "$@""#), &LIMITS.map(|limit| limit.name)).await?;
        Ok(Self(values.lines().map(str::parse).collect::<Result<_, _>>()?))
    }

    pub fn most_machines(&self) -> usize {
        let shares = LIMITS.iter().zip(&self.0).map(|(limit, value)| value / limit.for_each_machine);
        shares.min().unwrap_or_default().saturating_sub(1)
    }

    pub fn check(&self, machines: usize) -> Result<()> {
        for (Limit { name, for_each_machine, advised }, value) in LIMITS.iter().zip(&self.0) {
            let least = for_each_machine * (machines + 1);
            ensure!(
                *value >= least,
                "{name} is {value}, and {machines} machines need {least}; on Docker's host, run `sudo sysctl fs.inotify.{name}={}`",
                least.max(*advised)
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_limit_is_enough_for_two_machines_and_not_for_three() {
        let usual = Inotify(vec![128, 8192]);
        assert_eq!(usual.most_machines(), 2);
        usual.check(2).unwrap();
        let refusal = usual.check(3).unwrap_err().to_string();
        assert!(refusal.contains("sysctl fs.inotify.max_user_instances=512"), "{refusal}");
    }
}
