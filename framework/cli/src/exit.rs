//! How the process ends: exit codes, failures and signals.

use std::process::ExitCode;

use rollcage_engine::StopSignals;
use rollcage_judge::{Status, Verdict};
use rollcage_runner::Failure;
use tokio_util::sync::CancellationToken;

use crate::terminal::note;

pub const HELP: &str = "Exit codes: 0 as expected, 1 an expectation failed, 2 bad input or nothing selected, \
    3 the environment failed, 4 inconclusive, 130 interrupted.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    AsExpected = 0,
    Failed = 1,
    BadInput = 2,
    Environment = 3,
    Inconclusive = 4,
    Interrupted = 130,
}

impl Exit {
    pub fn of(verdicts: &[Verdict]) -> Self {
        match verdicts.iter().map(|verdict| verdict.status).max() {
            Some(Status::Passed) => Self::AsExpected,
            Some(Status::Inconclusive) => Self::Inconclusive,
            Some(Status::Error) => Self::Environment,
            Some(Status::Failed) => Self::Failed,
            None => Self::BadInput,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

pub type Outcome = Result<Exit, Failure>;

/// Prints it.
pub fn report(failure: Failure) -> Exit {
    let (exit, problems) = match failure {
        Failure::BadInput(problems) => (Exit::BadInput, problems),
        Failure::Environment(error) => (Exit::Environment, vec![format!("{error:#}")]),
        Failure::Interrupted => (Exit::Interrupted, Vec::new()),
    };
    problems.iter().for_each(|problem| note(&format!("error: {problem}")));
    exit
}

/// A token that the first SIGINT, SIGTERM or SIGHUP cancels. A second one exits at once.
pub fn watch_signals() -> anyhow::Result<CancellationToken> {
    let mut signals = StopSignals::catch()?;
    let token = CancellationToken::new();
    let stopping = token.clone();
    tokio::spawn(async move {
        loop {
            signals.next().await;
            if stopping.is_cancelled() {
                note("Stopped at once. `rollcage clean` removes what is left.");
                std::process::exit(Exit::Interrupted as i32);
            }
            note("Interrupted: saving logs and cleaning up. Interrupt again to stop at once.");
            stopping.cancel();
        }
    });
    Ok(token)
}
