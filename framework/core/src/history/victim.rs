//! What a fault acts on.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::machine::MachineName;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Victim {
    Machine(MachineName),
    /// The load balancer in front of the API servers.
    Proxy,
    Driver,
    /// The API's objects.
    Cluster,
}

impl Victim {
    pub fn machine(&self) -> Option<&str> {
        if let Self::Machine(name) = self { Some(name) } else { None }
    }

    pub fn is(&self, machine: &str) -> bool {
        self.machine() == Some(machine)
    }
}

impl From<String> for Victim {
    fn from(name: String) -> Self {
        [Self::Proxy, Self::Driver, Self::Cluster]
            .into_iter()
            .find(|victim| victim.to_string() == name)
            .unwrap_or(Self::Machine(name.into()))
    }
}

impl From<Victim> for String {
    fn from(victim: Victim) -> Self {
        victim.to_string()
    }
}

impl fmt::Display for Victim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Machine(name) => name,
            Self::Proxy => "proxy",
            Self::Driver => "driver",
            Self::Cluster => "cluster",
        })
    }
}
