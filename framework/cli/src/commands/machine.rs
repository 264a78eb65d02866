//! `rollcage machine …`, for an `exec` tool and for people in a kept cluster.

use anyhow::{Context, anyhow};
use rollcage_cluster::{INVENTORY, Inventory};
use rollcage_core::release::Version;
use rollcage_core::scenario::Pool;
use rollcage_drivers::exec::service::{self, Request};
use rollcage_engine::{Engine, Runs};
use rollcage_images::Cache;
use rollcage_runner::Failure;

use crate::exit::{Exit, Outcome};
use crate::terminal::say_as_it_is;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Boot a machine, and print its name, which will be its Node's too
    Create {
        /// One of the scenario's versions [default: that of `to`]
        #[arg(long)]
        version: Option<Version>,
        #[arg(long)]
        worker: bool,
    },
    /// Run a command on a machine, with this one's input, output and exit status
    Exec {
        name: String,
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
    /// Put a version's kubeadm, kubelet or kubectl on a machine
    Install {
        name: String,
        #[arg(required = true, value_name = "PROGRAM")]
        programs: Vec<String>,
        /// One of the scenario's versions [default: that of `to`]
        #[arg(long)]
        version: Option<Version>,
    },
    /// Switch a machine off for good; its etcd member and Node stay
    Destroy { name: String },
    /// Wait until the faults that are due are in place; `ssh` does so by itself
    Hold,
    /// Print the control planes' names, oldest first
    List {
        /// Print the workers' instead
        #[arg(long)]
        workers: bool,
    },
}

pub async fn run(command: Command) -> Outcome {
    let request = match command {
        Command::Exec { name, command } => {
            let container = ask(Request::Exec { machine: name.clone(), command: command.clone() }).await?.concat();
            let status = Engine::connect().await?.named(&container).run_attached(command.clone()).await?;
            if std::env::var_os(service::SOCKET).is_some() {
                ask(Request::Exited { machine: name, command, status }).await?;
            }
            std::process::exit(status as i32)
        }
        Command::Create { version, worker } => Request::Create { version, pool: pool(worker) },
        Command::Hold => Request::Hold,
        Command::Install { name, programs, version } => Request::Install { machine: name, version, programs },
        Command::Destroy { name } => Request::Destroy(name),
        Command::List { workers } => Request::List { pool: pool(workers) },
    };
    ask(request).await?.iter().for_each(|line| say_as_it_is(line));
    Ok(Exit::AsExpected)
}

fn pool(is_worker: bool) -> Pool {
    if is_worker { Pool::Worker } else { Pool::ControlPlane }
}

async fn ask(request: Request) -> Result<Vec<String>, Failure> {
    match std::env::var_os(service::SOCKET) {
        Some(socket) => Ok(service::ask(&socket, &request).await?.map_err(|cause| anyhow!(cause))?),
        None => match std::env::var_os(INVENTORY) {
            // A check, a workload or a step of the set-up.
            Some(file) => answer(request, listed_in(file.as_ref())?).await,
            None => answer(request, of_kept_cluster().await?).await,
        },
    }
}

/// The name and the container of each machine.
type Machines = Vec<(String, String)>;

fn listed_in(file: &std::path::Path) -> anyhow::Result<Machines> {
    let inventory: Inventory =
        serde_json::from_slice(&std::fs::read(file).context("the run that started this program is over")?)?;
    Ok(inventory.machines.into_iter().map(|machine| (machine.name.to_string(), machine.container)).collect())
}

async fn of_kept_cluster() -> Result<Machines, Failure> {
    let engine = Engine::connect().await?;
    let kept = Runs::open(Cache::open()?.root())?.kept(&engine).await?;
    let id = match (std::env::var("ROLLCAGE_RUN"), &kept[..]) {
        (Ok(id), _) if kept.contains(&id) => id,
        (Err(_), [only]) => only.clone(),
        (_, []) => return Err(Failure::bad_input("there is no kept cluster; `run --keep` leaves one")),
        _ => return Err(Failure::bad_input(format!("set ROLLCAGE_RUN to one of the kept runs: {}", kept.join(", ")))),
    };
    Ok(rollcage_cluster::machines_of(&engine, &id).await?)
}

async fn answer(request: Request, machines: Machines) -> Result<Vec<String>, Failure> {
    let container = |name: &str| {
        let found = machines.iter().find(|(machine, _)| machine == name);
        found.map(|(_, container)| container.clone()).ok_or(Failure::bad_input(format!("there is no machine {name}")))
    };
    match request {
        Request::Exec { machine, .. } => Ok(vec![container(&machine)?]),
        Request::Destroy(name) if std::env::var_os(INVENTORY).is_none() => {
            Ok(Engine::connect().await?.named(&container(&name)?).remove().await.map(|()| Vec::new())?)
        }
        Request::List { pool } => {
            let names = machines.iter().map(|(name, _)| name.clone());
            Ok(names.filter(|name| Pool::of_name(name).is_some_and(|(own, _)| own == pool)).collect())
        }
        _ => Err(Failure::bad_input("this works only for the tool of a run that is under way")),
    }
}
