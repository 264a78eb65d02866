//! Drops or delays packets inside one container, in an nftables table that belongs to one fault.

use anyhow::Result;
use rollcage_core::time::Period;
use rollcage_engine::Container;

use crate::injector::Injector;
use crate::undo::Undo;

const APPLY: &str = r#"printf %s "$1" | nft -f -"#;
/// `$2` is the fault's table, and the rest are the queue's number, the delay and the jitter.
const DELAY: &str = r#"printf %s "$1" | nft -f -; systemd-run --quiet --collect --service-type notify --unit "$2" hinder delay "$3" "$4" "$5" "$2""#;

/// The packets that match any of these expressions, those of pods included.
pub struct Packets<'a> {
    pub inbound: &'a [String],
    pub outbound: &'a [String],
}

pub fn table(injector: &Injector) -> String {
    format!("rollcage-{}", injector.label())
}

impl Packets<'_> {
    /// The commands that make the table, and the step that removes it.
    fn rules(&self, container: &Container, table: &str, priority: &str, verdict: &str) -> (String, Undo) {
        let chain = |hook: &str, matches: &[String]| {
            let rules: String = matches.iter().map(|expression| format!("{expression} counter {verdict}\n")).collect();
            format!("chain {hook} {{\ntype filter hook {hook} priority {priority}\n{rules}}}\n")
        };
        let chains =
            [chain("prerouting", self.inbound), chain("output", self.outbound), chain("forward", self.outbound)];
        // Declaring the table first makes deleting it succeed even if it was never made.
        let removal = Undo::script(container, APPLY, &[&format!("table ip {table}\ndelete table ip {table}\n")]);
        (format!("table ip {table} {{\nchain hold {{\n}}\n{}}}\n", chains.concat()), removal)
    }

    /// The act, and its undoing.
    pub fn drop(
        &self,
        injector: &Injector,
        container: &Container,
    ) -> (impl Future<Output = Result<()>> + Send + use<>, Vec<Undo>) {
        let (rules, removal) = self.rules(container, &table(injector), "raw", "drop");
        (injector.script(container, APPLY, &[&rules]), vec![removal])
    }

    /// The same. `hinder` fills the chain `hold`, and comes before any loss, which would otherwise see a packet twice.
    pub fn delay(
        &self,
        injector: &Injector,
        container: &Container,
        table: &str,
        [delay, jitter]: [Period; 2],
    ) -> (impl Future<Output = Result<()>> + Send + use<>, Vec<Undo>) {
        let (rules, removal) = self.rules(container, table, "raw - 1", "jump hold");
        let [queue, delay, jitter] =
            [injector.index as u64, delay.millis(), jitter.millis()].map(|number| number.to_string());
        let release = Undo::script(container, r#"! systemctl is-active --quiet "$1" || systemctl stop "$1""#, &[table]);
        (injector.script(container, DELAY, &[&rules, table, &queue, &delay, &jitter]), vec![release, removal])
    }
}

/// Waits until a table's rules have matched something, and returns how many packets. Fails once they are gone.
pub fn matched(container: &Container, table: String) -> impl Future<Output = Result<u64>> + Send + use<> {
    let script = r#"
        while rules=$(nft list table ip "$1"); do
          echo "$rules" | grep -o 'packets [1-9][0-9]*' && exit
          sleep 0.2
        done
        exit 1"#;
    let container = container.clone();
    async move {
        let counters = container.sh_unbounded(script, &[&table]).await?;
        Ok(counters.split_whitespace().filter_map(|word| word.parse::<u64>().ok()).sum())
    }
}

/// The same for the packets that the fault has dropped.
pub fn dropped(injector: &Injector, container: &Container) -> impl Future<Output = Result<u64>> + Send + use<> {
    matched(container, table(injector))
}
