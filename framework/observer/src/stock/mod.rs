//! Takes stock of a cluster: its objects, how ready its workloads are, its settings, and who is let in.
//!
//! The work is done on the caller's task, which is not on the thread that sends the probes.

mod access;
mod digest;
mod encryption;
mod objects;
mod reference;
mod running;
mod settings;
mod volumes;
mod workloads;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::join_all;
use rollcage_cluster::access::Connections;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::{Cluster, explain};
use rollcage_core::history::{Fact, Readiness, Settings, Stock};
use rollcage_core::scenario::{MachineSpec, Program};
use rollcage_engine::wait::until_every;

use digest::Digests;
use reference::Expected;

pub use workloads::await_workloads;

/// One failed request must not be taken for a loss.
const LIMIT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(500);

pub struct Stocktaker {
    cluster: Arc<Cluster>,
    initial: MachineSpec,
    digests: Digests,
    objects: objects::Inventory,
    first_workloads: Option<BTreeMap<String, Readiness>>,
    first_grantees: Option<BTreeSet<access::Grantee>>,
    /// What kubeadm writes for the first cluster, once that has been needed.
    first_expected: Option<Expected>,
}

impl Stocktaker {
    pub fn new(cluster: Arc<Cluster>, initial: MachineSpec) -> Self {
        let (digests, mut objects) = (Digests::new(), objects::Inventory::default());
        objects.hosts_managers = cluster.management.as_ref().is_some_and(|management| management.is_self_hosted());
        Self { cluster, initial, digests, objects, first_workloads: None, first_grantees: None, first_expected: None }
    }

    /// `goal` is absent before the rollout, and after a halt. An error is Rollcage's own.
    pub async fn take(&mut self, goal: Option<&MachineSpec>) -> Result<()> {
        let (cluster, mut stock) = (self.cluster.clone(), Stock::default());
        let is_first = self.first_workloads.is_none();
        if let Some(goal) = goal.cloned().or(is_first.then(|| self.initial.clone())) {
            self.expect(&goal, &mut stock).await.context("cannot ask kubeadm what it would write")?;
        }
        // After a halt, what is broken or half made has nothing to tell.
        let mut machines = cluster.members_with(Program::Kubelet);
        let works = |name: &str| {
            cluster.recorder.world(|world| world.machine(name).is_some_and(|view| world.defect(view).is_none()))
        };
        machines.retain(|machine| is_first || goal.is_some() || works(&machine.name));
        if let Err(error) = self.fill(&mut stock, &machines, goal.is_some()).await {
            stock.unseen.push(explain(&error));
        }
        self.first_workloads.get_or_insert_with(|| stock.workloads.clone());
        cluster.recorder.record(Fact::Stock(Box::new(stock)));
        Ok(())
    }

    async fn expect(&mut self, goal: &MachineSpec, stock: &mut Stock) -> Result<()> {
        if *goal == self.initial && reference::undeclared(goal) == *goal {
            return Ok(());
        }
        let first = match self.first_expected.take() {
            Some(first) => first,
            None => Expected::of(&self.cluster.machines, &self.initial, &self.digests).await?,
        };
        let last = if *goal == self.initial {
            first.clone()
        } else {
            Expected::of(&self.cluster.machines, goal, &self.digests).await?
        };
        (stock.explained, stock.declared) = (first.changes_to(&last), last.declared);
        self.first_expected = Some(first);
        Ok(())
    }

    async fn fill(&mut self, stock: &mut Stock, machines: &[Machine], has_succeeded: bool) -> Result<()> {
        let cluster = self.cluster.clone();
        let api = persist(|| async { cluster.serving_client() }).await?;
        stock.workloads = match &self.first_workloads {
            None => workloads::once_started(&api).await?,
            Some(before) if has_succeeded => workloads::once_back(&api, before).await?,
            Some(_) => BTreeMap::new(),
        };
        let listing = self.objects.list(&api, &self.digests).await?;
        stock.cluster = settings::of_cluster(&listing, &self.digests);
        stock.cluster.extend(access::granted(&listing));
        stock.cluster.extend(access::admitted(&api, &listing).await.context("admission")?);
        let grantees = self.first_grantees.get_or_insert_with(|| access::grantees(&listing));
        stock.cluster.extend(access::of_grantees(&api, grantees).await.context("rights")?);
        let token = persist(|| crate::work::tokens::issue(&api)).await?;
        let declared = self.first_expected.iter().flat_map(|first| first.declared.keys()).chain(stock.declared.keys());
        let declared: Vec<_> = declared.cloned().collect();
        let looks = machines.iter().map(async |machine| {
            let look = async {
                let mut all = running::unapplied(&machine.container, has_succeeded).await?;
                all.extend(persist(|| self.look_at(machine, &listing, &token, &declared)).await?);
                anyhow::Ok(all)
            };
            (machine.name.clone(), look.await)
        });
        for (name, look) in join_all(looks).await {
            match look {
                Ok(settings) => drop(stock.machines.insert(name, settings)),
                Err(error) => stock.unseen.push(format!("{name}: {}", explain(&error))),
            }
        }
        for machine in machines.iter().filter(|machine| stock.machines.contains_key(&machine.name)) {
            let journal = &cluster.machines.network.run.journal;
            let marks = persist(|| volumes::at_machine(machine, &listing, journal, self.first_workloads.is_none()));
            stock.cluster.extend(marks.await.context("volumes")?);
        }
        (stock.objects, stock.aliases, stock.unreadable) = (listing.objects, listing.aliases, listing.unreadable);
        Ok(())
    }

    async fn look_at(
        &self,
        machine: &Machine,
        listing: &objects::Listing,
        token: &str,
        declared: &[String],
    ) -> Result<Settings> {
        let mut all = settings::of_files(&machine.container, &machine.node, machine.address, &self.digests).await?;
        all.retain(|name, _| !settings::is_detail(name) || declared.contains(name));
        all.extend(settings::of_node(listing, &machine.node, machine.address));
        all.extend(access::at_machine(machine, token).await?);
        if machine.has(Program::ApiServer) {
            let admin = self.cluster.access.api(machine.address, Connections::Reused)?;
            all.extend(access::at_server(&self.cluster, machine, &admin).await?);
            all.extend(encryption::at_server(&self.cluster, machine, &admin).await?);
        }
        Ok(all)
    }
}

async fn persist<T, F: Future<Output = Result<T>>>(attempt: impl FnMut() -> F) -> Result<T> {
    until_every(POLL, LIMIT, attempt).await
}
