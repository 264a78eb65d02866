//! Asks each etcd member for its own status, and the most advanced for the list of members.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use rollcage_cluster::Cluster;
use rollcage_cluster::access::peer_address;
use rollcage_core::history::{EtcdStatus, Fact, MachineName, Member, MemberId, Source};
use rollcage_core::release::Version;
use rollcage_core::scenario::Program;
use rollcage_engine::wait::within;

use crate::poller::Poller;

const LIMIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct EtcdPoller {
    clients: BTreeMap<MachineName, etcd_client::Client>,
    /// The cluster ID and log position of the last list taken.
    newest: (u64, u64),
}

struct Report {
    status: EtcdStatus,
    cluster_id: u64,
    applied: u64,
    /// A learner lists no members.
    votes: bool,
}

impl Poller for EtcdPoller {
    const SOURCE: Source = Source::Etcd;
    const PERIOD: Duration = Duration::from_millis(250);

    async fn look(&mut self, cluster: &Arc<Cluster>) -> bool {
        let (recorder, machines) = (&cluster.recorder, cluster.machines.with(Program::Etcd));
        self.clients.retain(|name, _| machines.iter().any(|machine| machine.name == *name));
        for machine in machines {
            if let Entry::Vacant(vacancy) = self.clients.entry(machine.name) {
                let Ok(client) = cluster.access.etcd(machine.address).await else { return false };
                vacancy.insert(client);
            }
        }

        let reports = join_all(self.clients.iter_mut().map(async |(machine, client)| {
            let report = ask(client).await;
            let status = report.as_ref().map(|report| report.status.clone());
            if recorder.world(|world| world.live().any(|view| view.name == *machine && view.etcd != status)) {
                recorder.record(Fact::Etcd { machine: machine.clone(), status });
            }
            (machine.clone(), report)
        }))
        .await;

        // A connection that was cut off backs off for longer and longer, and would hide the member's return.
        self.clients.retain(|name, _| reports.iter().any(|(machine, report)| machine == name && report.is_some()));
        let mut voters: Vec<_> = reports
            .into_iter()
            .filter_map(|(machine, report)| Some((machine, report.filter(|it| it.votes)?)))
            .collect();
        voters.sort_by_key(|(_, report)| std::cmp::Reverse(report.applied));
        for (machine, Report { cluster_id, applied, .. }) in voters {
            // A member that lags, or is cut off, must not bring back a list that is out of date.
            if (cluster_id != self.newest.0 || applied >= self.newest.1)
                && let Some(members) = self.list_members(&machine).await
            {
                self.newest = (cluster_id, applied);
                if recorder.world(|world| world.members != members) {
                    recorder.record(Fact::Members(members));
                }
                break;
            }
        }
        true
    }
}

impl EtcdPoller {
    async fn list_members(&mut self, machine: &str) -> Option<Vec<Member>> {
        let list = within(LIMIT, self.clients.get_mut(machine)?.member_list()).await.ok()?;
        let mut members: Vec<_> = list.members().iter().map(describe).collect();
        members.sort_by_key(|member| member.id);
        Some(members)
    }
}

async fn ask(client: &mut etcd_client::Client) -> Option<Report> {
    let status = within(LIMIT, client.status()).await.ok()?;
    let header = status.header()?;
    Some(Report {
        status: EtcdStatus {
            id: MemberId(header.member_id()),
            leader: (status.leader() != 0).then(|| MemberId(status.leader())),
            term: status.raft_term(),
            version: Version::find_in(status.version()),
        },
        cluster_id: header.cluster_id(),
        applied: status.raft_applied_index(),
        votes: !status.is_learner(),
    })
}

fn describe(member: &etcd_client::Member) -> Member {
    Member {
        id: MemberId(member.id()),
        name: member.name().into(),
        address: peer_address(member),
        learner: member.is_learner(),
    }
}
