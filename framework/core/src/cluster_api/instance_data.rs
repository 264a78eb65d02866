//! The part of cloud-init's Jinja templating that bootstrap data uses: a machine's name and address.

use std::net::Ipv4Addr;

const PREFIXES: [&str; 2] = ["ds.meta_data.", "v1."];

/// Fills in each `{{ variable }}`. Anything else that Jinja would act on is refused.
pub fn render(text: &str, name: &str, address: Ipv4Addr) -> Result<String, String> {
    if text.contains("{%") {
        return Err("Jinja statements, as in `{% … %}`, are not supported".into());
    }
    let (mut rendered, mut rest) = (String::new(), text);
    while let Some((before, inside)) = rest.split_once("{{") {
        let (expression, after) = inside.split_once("}}").ok_or("a `{{` is never closed")?;
        let expression = expression.trim();
        let value = match PREFIXES.iter().find_map(|prefix| expression.strip_prefix(prefix)).unwrap_or(expression) {
            "hostname" | "local_hostname" | "instance_id" => name.to_owned(),
            "local_ipv4" => address.to_string(),
            _ => {
                let known = "hostname, local_hostname, instance_id and local_ipv4";
                return Err(format!("`{{{{ {expression} }}}}` is unknown: a machine has only {known}"));
            }
        };
        rendered.extend([before, &value]);
        rest = after;
    }
    Ok(rendered + rest)
}

pub fn check(text: &str) -> Result<(), String> {
    render(text, "", Ipv4Addr::UNSPECIFIED).map(drop)
}
