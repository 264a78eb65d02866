//! Why a command stops without a verdict.

use std::path::Path;

#[derive(Debug)]
pub enum Failure {
    BadInput(Vec<String>),
    Environment(anyhow::Error),
    Interrupted,
}

impl Failure {
    pub(crate) fn cannot_resume(place: &Path, cause: &str) -> Self {
        Self::bad_input(format!("{}: cannot resume: {cause}", place.display()))
    }

    pub fn bad_input(problem: impl Into<String>) -> Self {
        Self::BadInput(vec![problem.into()])
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Environment(error)
    }
}
