//! Lets plain `ssh cp1` and Ansible reach the machines.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::Result;
use rollcage_core::scenario::Pool;
use serde_json::json;

use crate::cluster::Cluster;
use crate::ssh::{Login, USER};

const KEY: &str = "ssh-key";
const CONFIG: &str = "ssh-config";
const ANSIBLE_INVENTORY: &str = "hosts.json";
/// Stands first on the path. Each call of the tool's waits for the faults that are due, as a step of a driver does.
const STAND_IN: &str = r#"#!/bin/sh
[ -z "${ROLLCAGE_SOCKET:-}" ] || "$ROLLCAGE" machine hold </dev/null
here=${0%/*} IFS=:
for folder in $PATH; do
  [ "$folder" = "$here" ] || [ ! -x "$folder/${0##*/}" ] || exec "$folder/${0##*/}" -F "$here/ssh-config" "$@"
done
echo "${0##*/}: not found; install OpenSSH's client" >&2
exit 127
"#;

/// Returns the variables that a program needs.
pub(super) fn unpack(folder: &Path, login: &Login) -> Result<[(&'static str, OsString); 3]> {
    for (name, mode, text) in [
        (KEY, 0o600, &*login.private_key),
        ("ssh", 0o700, STAND_IN),
        ("scp", 0o700, STAND_IN),
        ("sftp", 0o700, STAND_IN),
    ] {
        fs::File::options()
            .create_new(true)
            .write(true)
            .mode(mode)
            .open(folder.join(name))?
            .write_all(text.as_bytes())?;
    }
    // Ansible would share its connections with another run that has machines at the same addresses.
    let places = [
        ("ROLLCAGE_SSH_CONFIG", CONFIG),
        ("ANSIBLE_INVENTORY", ANSIBLE_INVENTORY),
        ("ANSIBLE_SSH_CONTROL_PATH_DIR", "cp"),
    ];
    Ok(places.map(|(variable, name)| (variable, folder.join(name).into())))
}

/// The name and text of each file that lists the machines.
pub(super) fn listings(folder: &Path, cluster: &Cluster) -> Result<[(&'static str, String); 2]> {
    let (mut config, key) = (String::new(), folder.join(KEY));
    let mut groups = json!({"control_plane": {"hosts": {}}, "workers": {"hosts": {}}, "etcd": {"hosts": {}}});
    for machine in cluster.machines.list() {
        let (name, address, door) =
            (&machine.name, machine.address, cluster.machines.network.engine.dial(machine.address, 22)?);
        config += &format!(
            "Host {name} {address}\n  HostName {}\n  Port {}\n  User {USER}\n  IdentityFile {key:?}\n  IdentitiesOnly yes\n  \
             ProxyCommand none\n  StrictHostKeyChecking no\n  UserKnownHostsFile /dev/null\n  LogLevel ERROR\n",
            door.ip(),
            door.port(),
        );
        let group = match machine.pool() {
            Pool::ControlPlane => "control_plane",
            Pool::Worker => "workers",
            Pool::Etcd => "etcd",
        };
        groups[group]["hosts"][name.as_str()] =
            json!({"ansible_host": address, "ansible_python_interpreter": "/usr/bin/python3"});
    }
    // Any other host is reached as it always is.
    config += "Host *\n  Include ~/.ssh/config\n";
    Ok([(CONFIG, config), (ANSIBLE_INVENTORY, format!("{groups:#}\n"))])
}
