//! `badConfig`: plants a mistake on a machine, before it joins or while it runs.
//!
//! The mistake goes where the kubelet's unit or the bootstrap picks it up, so no driver has to know of it.

use anyhow::Result;
use async_trait::async_trait;
use rollcage_cluster::machine::{Machine, PRE_KUBEADM_HOOKS};
use rollcage_core::history::{Fact, World};
use rollcage_core::scenario::BadConfig;
use rollcage_engine::Archive;
use serde_json::{Value, json};

use crate::fault::Fault;
use crate::injector::Injector;
use crate::undo::Undo;

pub struct BadConfigFault(pub BadConfig);

/// A kubelet that has just started has read its config once it has exited or answers. A paused one does neither.
const AWAIT_KUBELET_CONFIG: &str = r#"timeout 5 sh -c '
    while [ "$(systemctl show --value --property SubState kubelet)" = running ] &&
        ! curl -so /dev/null --noproxy "*" http://127.0.0.1:10248/healthz
    do sleep 0.05; done' || true"#;

/// Scripts get the fault's label as `$1`, the file with `content` as `$2`, and `path` as `$3`.
struct Recipe {
    content: String,
    path: String,
    apply: &'static str,
    /// Keeps the mistake from being taken away from a program that is about to read it.
    before_undo: Option<&'static str>,
    undo: &'static str,
    /// Succeeds once the mistake is in use, which on a new machine is only when kubeadm gets that far.
    in_use: Option<&'static str>,
}

impl Recipe {
    /// Takes a last look first, because a mistake can come into use and be undone between two polls.
    fn undo_script(&self) -> String {
        let (wait, in_use) = (self.before_undo.unwrap_or("true"), self.in_use.unwrap_or("false"));
        format!("{wait}\nif {in_use}; then touch \"$2.used\"; fi\nrm \"$2\"\n{}", self.undo)
    }

    /// Succeeds once the mistake is or was in use, and fails if it is undone unused.
    fn proof_script(&self) -> Option<String> {
        let in_use = self.in_use?;
        Some(format!(r#"while [ -e "$2" ]; do if {in_use}; then exit 0; fi; sleep 0.3; done; [ -e "$2.used" ]"#))
    }
}

impl BadConfigFault {
    fn recipe(&self, label: &str) -> Recipe {
        match &self.0 {
            BadConfig::PreKubeadmCommand(command) => Recipe {
                content: format!("#!/bin/sh\n{command}\n"),
                path: hook_path(label),
                apply: r#"install "$2" "$3""#,
                before_undo: None,
                undo: r#"rm -f "$3""#,
                in_use: None,
            },
            BadConfig::ApiServerArgs(args) => Recipe {
                // JSON strings are YAML too. The comments let the lines be found again.
                content: args
                    .iter()
                    .map(|(name, value)| format!("    - {} # {label}\n", json!(format!("--{name}={value}"))))
                    .collect(),
                path: format!("/etc/rollcage/pre-kubelet.d/{label}"),
                apply: r#"printf '#!/bin/sh\nexec edit-api-server add %s %s\n' "$1" "$2" >"$3"; chmod +x "$3"; "$3""#,
                before_undo: None,
                // Until a kubelet has reached an API server, it replaces no static pod except when it starts.
                undo: r#"rm -f "$3"; edit-api-server remove "$1"
                         [ -e /var/lib/kubelet/pki/kubelet-client-current.pem ] || systemctl try-restart kubelet"#,
                in_use: Some(r##"grep -qs "# $1$" /etc/kubernetes/manifests/kube-apiserver.yaml"##),
            },
            BadConfig::KubeletConfig(fields) => {
                let mut config = json!({"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"});
                fields.iter().for_each(|(field, value)| config[field] = Value::clone(value));
                Recipe {
                    content: format!("{config:#}\n"),
                    path: format!("/etc/rollcage/kubelet.d/{label}.conf"),
                    apply: r#"cp "$2" "$3"; systemctl try-restart kubelet"#,
                    before_undo: Some(AWAIT_KUBELET_CONFIG),
                    undo: r#"rm -f "$3"; systemctl try-restart kubelet"#,
                    in_use: Some(
                        r#"[ "$(systemctl show --value --property ExecMainStartTimestampMonotonic kubelet)" != 0 ]"#,
                    ),
                }
            }
            BadConfig::File { path, content } => Recipe {
                content: content.to_string(),
                path: path.to_string(),
                apply: r#"if [ -e "$3" ]; then cp "$3" "$2.original"; else touch "$2.absent"; fi
                          mkdir -p "${3%/*}/"; touch -a --date @0 "$3"; cat "$2" >"$3"
                          stat --dereference --format %y "$3" >"$2.written""#,
                before_undo: None,
                undo: r#"if [ -e "$2.original" ]; then cat "$2.original" >"$3"; elif [ -e "$2.absent" ]; then rm -f "$3"; fi"#,
                // A read sets the time of access, which is cleared before the write, since a watcher reads at once.
                // The time of change shows that it is still the planted file.
                in_use: Some(
                    r#"{ read_at=$(stat --dereference --format '%X %y' "$3") && [ "${read_at%% *}" != 0 ] &&
                    [ "${read_at#* }" = "$(cat "$2.written")" ]; }"#,
                ),
            },
        }
    }
}

fn hook_path(label: &str) -> String {
    format!("{PRE_KUBEADM_HOOKS}/{label}")
}

#[async_trait]
impl Fault for BadConfigFault {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        let (label, container) = (injector.label(), &machine.container);
        let (recipe, staged) = (self.recipe(&label), format!("/etc/rollcage/{label}"));
        let args = [label.as_str(), &staged, &recipe.path];
        let mut files = Archive::default();
        files.add(&staged, 0o644, recipe.content.clone());
        container.upload("/", files).await?;
        let undo = vec![Undo::script(container, &recipe.undo_script(), &args)];
        injector.strike(machine, injector.script(container, recipe.apply, &args), undo).await?;

        if let Some(script) = recipe.proof_script() {
            let proof = format!("{} runs with the {}", machine.name, self.0.field());
            let (container, args) = (container.clone(), args.map(String::from));
            // The script ends when the fault is undone or the machine is destroyed.
            injector.confirm_later(async move {
                container.sh_unbounded(&script, &args.each_ref().map(String::as_str)).await.map(|_| proof)
            });
        }
        Ok(())
    }

    fn proof(&self, injector: &Injector, fact: &Fact, _: &World) -> Option<String> {
        match fact {
            Fact::Command { machine, command, .. } if *command == hook_path(&injector.label()) => {
                Some(format!("{machine} ran the command before kubeadm"))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::process::Command;

    use rollcage_core::scenario;

    use super::*;

    /// Undoes a `kubeletConfig` before the proof has polled once. `systemctl` reports the kubelet's start as given.
    fn is_proved_after_undo(started_at: u32) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let [systemctl, staged, planted] = ["systemctl", "staged", "planted"].map(|name| folder.path().join(name));
        fs::write(&systemctl, format!("#!/bin/sh\necho {started_at}\n")).unwrap();
        fs::set_permissions(&systemctl, fs::Permissions::from_mode(0o755)).unwrap();
        fs::write(&staged, "").unwrap();
        let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
        let succeeds = |script: &str| {
            let mut shell = Command::new("sh");
            shell.args(["-ec", script, "sh", "fault-0"]).args([&staged, &planted]).env("PATH", &path);
            shell.status().unwrap().success()
        };

        let recipe = BadConfigFault(BadConfig::KubeletConfig(Default::default())).recipe("fault-0");
        assert!(succeeds(&recipe.undo_script()));
        succeeds(&recipe.proof_script().unwrap())
    }

    #[test]
    fn a_file_is_proved_only_once_something_has_read_it() {
        let is_proved = |meanwhile: &str| {
            let folder = tempfile::tempdir().unwrap();
            let [staged, planted] = ["staged", "planted"].map(|name| folder.path().join(name));
            fs::write(&staged, "hello").unwrap();
            let [path, content] = ["", ""].map(|text| scenario::Text(text.into()));
            let recipe = BadConfigFault(BadConfig::File { path, content }).recipe("fault-0");
            let script = [recipe.apply, meanwhile, &recipe.undo_script(), &recipe.proof_script().unwrap()].join("\n");
            Command::new("sh")
                .args(["-ec", &script, "sh", "fault-0"])
                .args([&staged, &planted])
                .status()
                .unwrap()
                .success()
        };
        // The time of access is set by hand, since this host's temporary folder may not keep it.
        assert!(is_proved(r#"touch -a "$3""#));
        assert!(!is_proved("true") && !is_proved(r#"touch -a "$3"; touch -m --date @1 "$3""#));
    }

    #[test]
    fn a_mistake_is_proved_between_two_polls_only_if_it_was_used() {
        assert!(is_proved_after_undo(1234));
        assert!(!is_proved_after_undo(0));
    }
}
