//! Drops packets inside one container, in an nftables table that belongs to one fault.

use anyhow::Result;
use rollcage_lab::engine::Container;

use crate::injector::{Injector, shell};

/// The act and the undoing of dropping packets that match any of the expressions.
pub fn drop_packets(
    injector: &Injector,
    container: &Container,
    inbound: &[&str],
    outbound: &[&str],
) -> (impl Future<Output = Result<()>> + Send + use<>, impl Future<Output = Result<()>> + Send + use<>) {
    let table = format!("table ip rollcage-{}", injector.label());
    let chain = |hook: &str, matches: &[&str]| {
        let rules: String = matches.iter().map(|expression| format!("{expression} counter drop\n")).collect();
        format!("chain {hook} {{\ntype filter hook {hook} priority raw\n{rules}}}\n")
    };
    let rules = format!("{table} {{\n{}{}}}\n", chain("input", inbound), chain("output", outbound));
    // Declaring the table first makes deleting it succeed even if it was never made.
    let removal = format!("{table}\ndelete {table}\n");
    let apply = |commands: &str| shell(container, r#"printf %s "$1" | nft -f -"#, &[commands]);
    (apply(&rules), apply(&removal))
}
