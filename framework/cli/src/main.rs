//! The `rollcage` command.

mod arguments;
mod commands;
mod exit;
mod logging;
mod progress;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{clean, describe, doctor, image, init, judge, list, machine, report, run, shrink, sweep, validate};

/// Crash-tests Kubernetes control-plane rollouts on real clusters in containers.
#[derive(Parser)]
#[command(version, after_help = exit::HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Also print Rollcage's own log; RUST_LOG picks parts of it
    #[arg(short, long, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run scenarios, each on a cluster of its own
    Run(run::Arguments),
    /// Check scenarios without running them
    Validate(validate::Arguments),
    /// Write a commented scenario to start from
    Init(init::Arguments),
    /// Print the JSON Schema of scenario files, for an editor
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// List scenarios
    List(list::Arguments),
    /// Judge a saved run again; needs no engine
    Judge(judge::Arguments),
    /// Merge saved runs into one report, and compare it with a baseline
    Report(report::Arguments),
    /// Try each fault at each event of a rollout
    Sweep(sweep::Arguments),
    /// Cut a failing scenario to the fewest and shortest faults that break the same invariant
    Shrink(shrink::Arguments),
    /// Check that this host can run clusters
    Doctor(doctor::Arguments),
    /// Work with the cached images
    #[command(subcommand)]
    Image(image::Command),
    /// Work with the machines of a run, from an `exec` tool or in a kept cluster
    #[command(subcommand)]
    Machine(machine::Command),
    /// Remove what dead and kept runs have left
    Clean(clean::Arguments),
}

fn main() -> ExitCode {
    let Arguments { command, verbose } = Arguments::parse();
    // The user's tool gets them all.
    for (name, value) in std::env::vars_os() {
        rollcage_core::secrets::learn_variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
    // One worker is enough, and a second would spend its time waking the first.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    let outcome = runtime.map_err(|error| anyhow::Error::from(error).into()).and_then(|runtime| {
        logging::start(verbose)?;
        let outcome = runtime.block_on(dispatch(command));
        // An abandoned wait for a lock or a download must not hold up the exit.
        runtime.shutdown_background();
        outcome
    });
    let exit = outcome.unwrap_or_else(exit::report);
    let lost = terminal::check_output().err().map(|error| exit::report(error.into()));
    lost.filter(|_| exit == exit::Exit::AsExpected).unwrap_or(exit).into()
}

async fn dispatch(command: Command) -> exit::Outcome {
    match command {
        Command::Run(arguments) => run::run(arguments).await,
        Command::Validate(arguments) => validate::run(&arguments).await,
        Command::Init(arguments) => init::run(&arguments),
        Command::Schema => describe::schema(),
        Command::Completions { shell } => describe::completions(shell, Arguments::command()),
        Command::List(arguments) => list::run(&arguments),
        Command::Judge(arguments) => judge::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Sweep(arguments) => sweep::run(arguments).await,
        Command::Shrink(arguments) => shrink::run(arguments).await,
        Command::Doctor(arguments) => doctor::run(&arguments).await,
        Command::Image(command) => image::run(command).await,
        Command::Machine(command) => machine::run(command).await,
        Command::Clean(arguments) => clean::run(&arguments).await,
    }
}
