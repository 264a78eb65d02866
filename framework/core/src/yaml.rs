//! Reads the user's YAML files. An error gives a place and a cause, and never quotes a file, which may hold secrets.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::{Error, Location, Options};

pub fn explain(error: &Error) -> (Option<Location>, String) {
    let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let cause = match message.split(" at line ").next().unwrap_or_default() {
        cause if cause.contains("breached: Nodes") => "it holds too many values, once its aliases are expanded",
        cause if cause.contains("breached: Depth") || cause.contains("recursion limit") => "it is nested too deeply",
        cause => cause,
    };
    (error.location(), cause.into())
}

fn with_place(error: Error) -> String {
    match explain(&error) {
        (Some(place), cause) => format!("line {}, column {}: {cause}", place.line(), place.column()),
        (None, cause) => cause,
    }
}

fn options() -> Options {
    serde_saphyr::options! { with_snippet: false }
}

pub fn document<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_saphyr::from_str_with_options(text, options()).map_err(with_place)
}

pub fn documents(text: &str) -> Result<Vec<Value>, String> {
    serde_saphyr::from_multiple_with_options(text, options()).map_err(with_place)
}
