//! Takes a machine's logs through the engine, so that they come with the API down too.

use std::fs;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rollcage_core::secrets::redact;
use rollcage_engine::Container;
use rollcage_engine::wait::within;
use tokio_util::io::SyncIoBridge;

use crate::machine::Machine;

/// A longer log keeps its end.
const LONGEST: u64 = 8 << 20;

const STATE: &str = "cluster";
const OWN_LOGS: &str = "/var/log/rollcage";
/// The only log of a machine that never had a container.
const PROVISION_LOG: &str = "provision.log";

pub(crate) fn note_failed_provision(machine: &Machine, logs: &Path, cause: &str) {
    let folder = logs.join(machine.name.as_str());
    let _ = fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(PROVISION_LOG), format!("{cause}\n")));
}

/// Saves what can be had in `logs/MACHINE`. What cannot is noted there, and stops nothing.
pub(crate) async fn save(machine: &Machine, logs: &Path) {
    let folder = logs.join(machine.name.as_str());
    if folder.join(PROVISION_LOG).exists() {
        return;
    }
    crate::secrets::learn_from(machine).await;
    let export = r#"
        mkdir -p /var/log/pods /var/log/earlier/pods
        cd /var/log/rollcage
        for unit in kubelet containerd 'vip@*' $(systemctl is-enabled --quiet etcd 2>/dev/null && echo etcd); do
          journalctl --no-pager --output short-iso-precise --unit "$unit" >"${unit%@*}.log"
        done
        for file in /etc/kubernetes/manifests/*; do [ ! -f "$file" ] || cp "$file" "manifest-${file##*/}"; done"#;
    let exported = machine.container.sh(export, &[]).await.map(drop);
    save_folders(&machine.container, &[OWN_LOGS, "/var/log/earlier/pods", "/var/log/pods"], &folder, vec![exported])
        .await;
}

/// Saves the last Nodes, pods and events in `logs/cluster`, as the first of these control planes that answers lists them.
pub(crate) async fn save_state(control_planes: &[Machine], logs: &Path) {
    let list = r#"kubectl --kubeconfig /etc/kubernetes/admin.conf --server "https://$1:6443" --request-timeout 3s get --all-namespaces $2"#;
    'machines: for machine in control_planes {
        for (name, arguments) in
            [("nodes", "nodes -o wide"), ("pods", "pods -o wide"), ("events", "events --sort-by .lastTimestamp")]
        {
            let listing =
                within(Duration::from_secs(5), machine.container.sh(list, &[&machine.address.to_string(), arguments]))
                    .await;
            let Ok(listing) = listing else { continue 'machines };
            save_listing(logs, name, &listing);
        }
        return;
    }
}

pub(crate) fn save_listing(logs: &Path, name: &str, listing: &str) {
    let folder = logs.join(STATE);
    let _ = fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(format!("{name}.txt")), &*redact(listing)));
}

/// The kubelet deletes the logs of a pod that is replaced, such as a new one that failed and was rolled back.
pub(crate) async fn keep_those_of_replaced_pods(machine: &Machine) -> Result<()> {
    let script = "systemctl is-active --quiet keep-logs || systemd-run --unit keep-logs \
        sh -c 'while cp --archive --link --no-clobber /var/log/pods /var/log/earlier/; sleep 1; do :; done'";
    machine.container.sh(script, &[]).await.map(drop)
}

/// The same for a container that is no machine.
pub(crate) async fn save_container_logs(container: &Container, folder: &Path) {
    save_folders(container, &[OWN_LOGS], folder, Vec::new()).await;
}

/// The same for a node that is no machine of the cluster.
pub(crate) async fn save_pod_logs(container: &Container, folder: &Path) {
    save_folders(container, &["/var/log/pods"], folder, Vec::new()).await;
}

async fn save_folders(container: &Container, sources: &[&str], folder: &Path, mut outcomes: Vec<Result<()>>) {
    for source in sources {
        let (archive, folder) = (SyncIoBridge::new(container.download(source)), folder.to_owned());
        let unpacking = tokio::task::spawn_blocking(move || unpack(archive, &folder));
        outcomes.push(within(Duration::from_secs(60), unpacking).await.flatten());
    }
    let errors: String = outcomes.into_iter().filter_map(Result::err).map(|error| format!("{error:#}\n")).collect();
    if !errors.is_empty() {
        let _ =
            fs::create_dir_all(folder).and_then(|()| fs::write(folder.join("not-collected.txt"), &*redact(&errors)));
    }
}

fn unpack(archive: impl Read, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for entry in tar::Archive::new(archive).entries()? {
        let mut entry = entry?;
        let Some(name) = saved_name(&entry.path()?).filter(|_| entry.header().entry_type().is_file()) else { continue };
        let excess = entry.size().saturating_sub(LONGEST);
        std::io::copy(&mut entry.by_ref().take(excess), &mut std::io::sink())?;
        let mut content = Vec::new();
        entry.read_to_end(&mut content)?;
        fs::write(folder.join(name), &*redact(&String::from_utf8_lossy(&content)))?;
    }
    Ok(())
}

/// A flat name, so that nothing in the archive can choose where it lands.
fn saved_name(path: &Path) -> Option<String> {
    let parts = path.components().filter_map(|part| match part {
        Component::Normal(part) => part.to_str(),
        _ => None,
    });
    match parts.collect::<Vec<_>>()[..] {
        ["rollcage", file] => Some(file.into()),
        // NAMESPACE_POD_UID: a static pod gets a new UID when its manifest changes.
        ["pods", pod, container, file] => {
            let (name, uid) = pod.split_once('_')?.1.split_once('_')?;
            let container = if name.starts_with(container) { String::new() } else { format!(".{container}") };
            Some(format!("{name}{container}.{}.{file}", uid.get(..6)?))
        }
        _ => None,
    }
}

/// The first saved log that holds the text, as a path from the folder above `logs`.
pub fn search_logs(logs: &Path, text: &str) -> Option<String> {
    let list = |folder: &Path| -> Vec<PathBuf> {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    };
    let mut files: Vec<_> = list(logs).iter().flat_map(|machine| list(machine)).collect();
    // A manifest says what was asked for, and not what happened.
    files.retain(|file| !file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"manifest-")));
    files.sort();
    let found = files.into_iter().find(|file| fs::read_to_string(file).is_ok_and(|log| log.contains(text)))?;
    Some(found.strip_prefix(logs.parent()?).ok()?.display().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use rollcage_engine::Archive;

    #[test]
    fn logs_are_saved_flat_and_redacted_and_can_be_searched() {
        let (mut archive, mut bytes, out) = (Archive::default(), Vec::new(), tempfile::tempdir().unwrap());
        archive.add("rollcage/bootstrap.log", 0o644, "kubeadm join --token abc123.0123456789abcdef");
        archive.add("pods/kube-system_etcd-cp1_9f8e7d6c5b/etcd/0.log", 0o644, b"lost leader \xff".to_vec());
        archive.write(&mut bytes).unwrap();
        let logs = out.path().join("logs");
        unpack(&bytes[..], &logs.join("cp1")).unwrap();

        assert_eq!(fs::read_to_string(logs.join("cp1/bootstrap.log")).unwrap(), "kubeadm join --token [redacted]");
        assert_eq!(search_logs(&logs, "lost leader").unwrap(), "logs/cp1/etcd-cp1.9f8e7d.0.log");
        assert_eq!(search_logs(&logs, "0123456789abcdef"), None);
    }
}
