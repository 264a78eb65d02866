//! cloud-init's Jinja templates, with the instance data that a machine has: its name and its address.

use std::net::Ipv4Addr;

use minijinja::{Environment, UndefinedBehavior};
use serde_json::json;

/// Far more instructions than any real template takes, and still a moment's work.
const FUEL: u64 = 100_000;

pub fn render(text: &str, name: &str, address: Ipv4Addr) -> Result<String, String> {
    let own = json!({"hostname": name, "local_hostname": name, "instance_id": name, "local_ipv4": address});
    let mut data = own.clone();
    (data["ds"], data["v1"]) = (json!({"meta_data": own}), own);
    let mut jinja = Environment::new();
    jinja.set_undefined_behavior(UndefinedBehavior::Strict);
    jinja.set_keep_trailing_newline(true);
    jinja.set_fuel(Some(FUEL));
    jinja.render_str(text, data).map_err(|error| {
        // Only the expression is quoted, since the text around it may hold keys.
        let from = error.range().map_or(0, |range| text[..range.start].rfind("{{").unwrap_or(range.start));
        let expression =
            text[from..].lines().next().unwrap_or_default().split_inclusive("}}").next().unwrap_or_default();
        let known = "hostname, local_hostname, instance_id and local_ipv4";
        format!("`{expression:.80}` cannot be filled in: {}; a machine has only {known}", error.kind())
    })
}

pub fn check(text: &str) -> Result<(), String> {
    render(text, "", Ipv4Addr::UNSPECIFIED).map(drop)
}

/// The bootstrap provider writes a command in double quotes, and Jinja then reads what it has escaped.
pub fn check_quoted(command: &str) -> Result<(), String> {
    match (check(command), check(&json!(command).to_string())) {
        (Ok(()), Err(_)) => Err(format!(
            "`{command:.80}`: Cluster API escapes the double quotes of a command, and cloud-init then cannot read its \
             Jinja; use single quotes between the braces"
        )),
        _ => Ok(()),
    }
}
