//! Turns a file's text into a scenario: parse, expand, override, decode, validate, resolve.

mod decode;
mod document;
mod matrix;
mod overrides;
mod paths;

use std::fmt;

use super::{ReadPath, Scenario, attachments, cluster_api, kind, validate};
use crate::cluster_api::Lookup;
use document::{Document, Origin};

pub use matrix::Cell;
pub use overrides::Override;
pub use paths::{COMMAND_FIELDS, FILE_FIELDS, FOLDER_FIELDS, texts_at};

const LARGEST: usize = 1 << 20;

/// One reason that a scenario is refused.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// `file:line:column`, or the `--set` that gave the value.
    pub place: String,
    /// The dotted path of the field; empty for the file as a whole.
    pub field: String,
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field.as_str() {
            "" => write!(f, "{}: {}", self.place, self.cause),
            field => write!(f, "{}: {field}: {}", self.place, self.cause),
        }
    }
}

/// Loads a scenario that names no other file.
pub fn load(file: &str, text: &str, overrides: &[Override]) -> Result<Scenario, Vec<Problem>> {
    load_with(file, text, overrides, &|_| Err("no such file or folder".into()), &|_| None)
}

/// Loads the scenario in `text`, or the first cell of its matrix. `file` only names it in problems.
pub fn load_with(
    file: &str,
    text: &str,
    overrides: &[Override],
    read: ReadPath<'_>,
    environment: Lookup<'_>,
) -> Result<Scenario, Vec<Problem>> {
    load_all(file, text, overrides, read, environment).map(|mut scenarios| scenarios.swap_remove(0))
}

/// As [`load_with`], with every cell.
pub fn load_all(
    file: &str,
    text: &str,
    overrides: &[Override],
    read: ReadPath<'_>,
    environment: Lookup<'_>,
) -> Result<Vec<Scenario>, Vec<Problem>> {
    let problem = |origin: &Origin, field: String, cause: String| Problem { place: origin.place(file), field, cause };
    let changed = |mut document: Document, changes: &[&Override]| {
        for change in changes {
            change.apply(&mut document).map_err(|cause| vec![problem(&change.origin, String::new(), cause)])?;
        }
        Ok::<_, Vec<Problem>>(document)
    };
    let finish = |document: Document| {
        let locate = |(field, cause): (String, String)| problem(document.origin_of(&field), field, cause);
        check(&document, read, environment).map_err(|mistakes| Vec::from_iter(mistakes.into_iter().map(locate)))
    };
    if text.len() > LARGEST {
        return Err(vec![problem(&Origin::TOP, String::new(), "a scenario has at most 1 MiB".into())]);
    }
    let (of_matrix, flags): (Vec<_>, Vec<_>) = overrides.iter().partition(|change| change.is_of_matrix());
    let document = Document::parse(text).map_err(|(origin, cause)| vec![problem(&origin, String::new(), cause)])?;
    let mut document = changed(document, &of_matrix)?;
    let variants = (!document.value["matrix"].is_null()).then(|| matrix::expand(&document, &flags)).transpose();
    let variants = variants.map_err(|(field, cause)| vec![problem(document.origin_of(&field), field, cause)])?;
    document.value.as_object_mut().map(|fields| fields.shift_remove("matrix"));
    let Some(variants) = variants else { return Ok(vec![finish(changed(document, &flags)?)?]) };

    let (mut scenarios, mut problems) = (Vec::new(), Vec::<(Problem, Vec<String>)>::new());
    for matrix::Variant { mut cell, changes } in variants {
        let loaded =
            changed(document.clone(), &Vec::from_iter(changes.iter().chain(flags.clone()))).and_then(|mut own| {
                if let Some(name) = own.value["name"].as_str() {
                    cell.of = name.into();
                    own.value["name"] = cell.name().into();
                }
                finish(own)
            });
        match loaded {
            Ok(scenario) => scenarios.push(Scenario { cell: Some(cell), ..scenario }),
            Err(found) => {
                found.into_iter().for_each(|new| match problems.iter_mut().find(|(known, _)| *known == new) {
                    Some((_, cells)) => cells.push(cell.name()),
                    None => problems.push((new, vec![cell.name()])),
                })
            }
        }
    }
    let name_cells = |(problem, cells): (Problem, Vec<String>)| {
        let others = if cells.len() > 1 { format!(" and {} more", cells.len() - 1) } else { String::new() };
        Problem { cause: format!("{} (in the cell {}{others})", problem.cause, cells[0]), ..problem }
    };
    if problems.is_empty() { Ok(scenarios) } else { Err(problems.into_iter().map(name_cells).collect()) }
}

/// Returns the scenario, or each mistake with the dotted path of its field.
fn check(document: &Document, read: ReadPath<'_>, environment: Lookup<'_>) -> Result<Scenario, Vec<(String, String)>> {
    let blank = "this is empty; is a variable not set? Leave the field out, or write `null`, for the default";
    let blanks: Vec<_> = paths::blank(&document.value).into_iter().map(|field| (field, blank.into())).collect();
    if !blanks.is_empty() {
        return Err(blanks);
    }
    let mut value = document.value.clone();
    paths::expand_home(&mut value, environment);
    let (scenario, mut mistakes) = decode::scenario(value, &document.taken_away);
    match scenario {
        Some(mut scenario) => {
            scenario.aim_faults();
            mistakes = kind::attach(&mut scenario, &document.value["cluster"], read);
            mistakes.extend(attachments::attach(&mut scenario, read));
            mistakes.extend(cluster_api::attach(&mut scenario, &document.value["cluster"], read, environment));
            scenario.learn_secrets();
            mistakes.extend(validate::mistakes(&scenario));
            if mistakes.is_empty() {
                scenario.resolve();
                return Ok(scenario);
            }
        }
        None => mistakes.sort_by_key(|(field, _)| document.origin_of(field).clone()),
    }
    Err(mistakes)
}
