//! What differs between the cluster before a rollout and after it. This lists, and only the judge finds fault.

mod stock;

use std::collections::{BTreeMap, BTreeSet};

use rollcage_core::history::{Fact, Record, Stage, Stock};
use rollcage_core::time::{Millis, clock};

const MOST_ROWS: usize = 200;
const ABSENT: &str = "absent";

/// By machine, the version of each program.
type Versions = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Default)]
pub struct Differences {
    now: Versions,
    /// Absent until the rollout begins.
    before: Option<Versions>,
    first_stock: Option<Box<Stock>>,
    last_stock: Option<(Millis, Box<Stock>)>,
    /// What happens once the cluster has been helped by hand is not the rollout's doing.
    is_over: bool,
}

pub struct Row {
    pub name: String,
    /// The machines that it differs on, if it is a machine's.
    pub machines: Vec<String>,
    pub before: String,
    pub after: String,
}

#[derive(Default)]
pub struct Tables {
    pub rows: Vec<Row>,
    /// What kubeadm or Kubernetes writes differently for the goal, which would bury the rest.
    pub routine: Vec<Row>,
    pub notes: Vec<String>,
}

impl Row {
    fn new(name: &str, before: impl Into<String>, after: impl Into<String>) -> Self {
        Self { name: name.into(), machines: Vec::new(), before: before.into(), after: after.into() }
    }
}

impl Differences {
    pub fn observe(&mut self, Record { at, fact }: &Record) {
        match fact {
            _ if self.is_over => {}
            Fact::Stage(Stage::Intervention | Stage::Collect) => self.is_over = true,
            Fact::Stage(Stage::Rollout) if self.before.is_none() => self.before = Some(self.now.clone()),
            Fact::MachineCreated { machine, .. } => drop(self.now.insert(machine.to_string(), BTreeMap::new())),
            Fact::MachineDestroyed { machine } => drop(self.now.remove(&machine.to_string())),
            Fact::Software { machine, software } => {
                let Some(programs) = self.now.get_mut(&machine.to_string()) else { return };
                programs.retain(|program, _| program == "etcd");
                programs.extend(software.versions.iter().map(|(name, version)| (name.clone(), version.to_string())));
            }
            Fact::Etcd { machine, status: Some(status) } => {
                let Some(programs) = self.now.get_mut(&machine.to_string()) else { return };
                programs.extend(status.version.as_ref().map(|version| ("etcd".into(), version.to_string())));
            }
            Fact::Stock(stock) if self.before.is_none() => self.first_stock = Some(stock.clone()),
            Fact::Stock(stock) => self.last_stock = Some((*at, stock.clone())),
            _ => {}
        }
    }

    /// Absent if the rollout never began.
    pub(crate) fn tables(&self) -> Option<Tables> {
        let (before, mut tables) = (self.before.as_ref()?, Tables::default());
        let names = |versions: &Versions| Vec::from_iter(versions.keys().cloned()).join(", ");
        let programs = BTreeSet::from_iter(before.values().chain(self.now.values()).flat_map(BTreeMap::keys));
        let versions = programs.into_iter().map(|name| Row::new(name, running(before, name), running(&self.now, name)));
        let versions = Vec::from_iter(versions.filter(|row| row.before != row.after));
        let has_new_versions = !versions.is_empty();
        tables
            .rows
            .extend(Some(Row::new("machines", names(before), names(&self.now))).filter(|row| row.before != row.after));
        tables.rows.extend(versions);

        match (&self.first_stock, &self.last_stock) {
            (Some(first), Some((at, last))) => {
                for (row, is_routine) in stock::compare(first, last, has_new_versions) {
                    if is_routine { &mut tables.routine } else { &mut tables.rows }.push(row);
                }
                tables.notes.push(format!(
                    "Settings and objects are as of {}. Most values are recorded only as digests, and cannot be shown.",
                    clock(*at)
                ));
                let unseen = BTreeSet::from_iter(first.unseen.iter().chain(&last.unseen));
                tables.notes.extend(unseen.into_iter().map(|what| format!("Not compared: {what}")));
            }
            _ => tables.notes.push("Settings and objects were not recorded both before and after.".into()),
        }
        for rows in [&mut tables.rows, &mut tables.routine] {
            let more = rows.len().saturating_sub(MOST_ROWS);
            rows.truncate(MOST_ROWS);
            tables.notes.extend((more > 0).then(|| format!("{more} more differences are only in the history.")));
        }
        Some(tables)
    }
}

/// The version of a program, with the machines if they disagree.
fn running(versions: &Versions, program: &str) -> String {
    let mut machines = BTreeMap::<_, Vec<_>>::new();
    for (machine, programs) in versions {
        if let Some(version) = programs.get(program) {
            machines.entry(version.as_str()).or_default().push(machine.as_str());
        }
    }
    match Vec::from_iter(machines).as_slice() {
        [] => "not seen running".into(),
        [(only, _)] => (*only).into(),
        several => {
            Vec::from_iter(several.iter().map(|(version, on)| format!("{version} on {}", on.join(", ")))).join("; ")
        }
    }
}
