//! Whether each static pod runs with the flags of its manifest, from which the other settings are read.

use std::time::Duration;

use anyhow::{Result, ensure};
use rollcage_cluster::objects::{items, text};
use rollcage_core::history::Settings;
use rollcage_engine::Container;
use rollcage_engine::wait::until_every;
use serde_json::Value;

const PRINT: &str = include_str!("../../scripts/running.sh");
/// The kubelet reads the folder every 20 s, and gives a pod 30 s to stop.
const LIMIT: Duration = Duration::from_secs(60);

/// A setting for each that does not. `is_patient` gives the kubelet time to act on an edit.
pub async fn unapplied(container: &Container, is_patient: bool) -> Result<Settings> {
    let look = || async { anyhow::Ok(differing(&container.sh(PRINT, &[]).await?)) };
    let has_applied = || async {
        ensure!(look().await?.is_empty());
        Ok(())
    };
    if is_patient && until_every(Duration::from_secs(1), LIMIT, has_applied).await.is_ok() {
        return Ok(Settings::new());
    }
    let setting = |program| (format!("static-pods/unapplied/{program}"), "yes".into());
    Ok(look().await?.into_iter().map(setting).collect())
}

fn differing(output: &str) -> Vec<String> {
    let parts = Vec::from_iter(output.split('\0'));
    let of_kind = |kind| parts.as_chunks().0.iter().filter(move |[own, _]| *own == kind).map(|[_, content]| *content);
    let differs = |manifest| {
        let pod: Value = serde_saphyr::from_str(manifest).ok()?;
        let (name, container) = (text(&pod["metadata"]["name"]), &pod["spec"]["containers"][0]);
        let words = Vec::from_iter(items(&container["command"]).iter().chain(items(&container["args"])).map(text));
        let is_program = |word: &str| word.rsplit('/').next() == Some(name);
        // A wrapper or a variable makes the two differ by design.
        let is_literal = is_program(words.first()?) && !words.iter().any(|word| word.contains("$("));
        let running = of_kind("process").map(|process| Vec::from_iter(process.split_terminator('\u{1}')));
        let mut own = running.filter(|process| process.first().is_some_and(|word| is_program(word))).peekable();
        (is_literal && own.peek().is_some() && own.all(|process| process[1..] != words[1..])).then(|| name.to_owned())
    };
    of_kind("manifest").filter_map(differs).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_that_contradicts_its_manifest_differs() {
        let found = |command: &str, process: &str| {
            let manifest = format!("{{metadata: {{name: etcd}}, spec: {{containers: [{{command: [{command}]}}]}}}}");
            differing(&format!("manifest\0{manifest}\0process\0{}\0", process.replace(' ', "\u{1}")))
        };
        assert_eq!(found("etcd, --a=2", "etcd --a=1 "), ["etcd"]);
        for (command, process) in [
            ("etcd, --a=1", "/bin/etcd --a=1 "),
            ("etcd, --a=$(A)", "etcd --a=1 "),
            ("sh, -c, etcd", "etcd --a=1 "),
            ("etcd, --a=1", "kube-scheduler "),
        ] {
            assert!(found(command, process).is_empty(), "{command}");
        }
    }
}
