//! `checks`: what the user asks of their own application and cluster.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::expect::one_or_many;
use super::schema;
use crate::text::Text;
use crate::time::Period;

named_enum! {
    Moment {
        Before = "before",
        Throughout = "throughout",
        End = "end",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct UserCheck {
    pub name: Text,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub http: Option<HttpCheck>,
    /// Runs on this host, and passes by exiting 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<Text>,
    #[serde(default = "before_and_end", deserialize_with = "one_or_many")]
    #[schemars(schema_with = "schema::one_or_many::<Moment>")]
    pub at: Vec<Moment>,
    /// How long it may fail at a stretch, with `at: throughout`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_outage: Option<Period>,
    /// For one try.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Period>,
}

/// A GET from a pod, which passes with a status from 200 to 399.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HttpCheck {
    /// `NAMESPACE/NAME`, or a name in `default`.
    pub service: Text,
    #[serde(default = "http_port")]
    pub port: u16,
    #[serde(default = "root")]
    pub path: Text,
}

fn before_and_end() -> Vec<Moment> {
    vec![Moment::Before, Moment::End]
}

fn http_port() -> u16 {
    80
}

fn root() -> Text {
    Text("/".into())
}

impl UserCheck {
    /// One that must hold throughout must hold when the rollout begins.
    pub fn is_due(&self, moment: Moment) -> bool {
        self.at.contains(&moment) || (moment == Moment::Before && self.at.contains(&Moment::Throughout))
    }

    pub fn timeout(&self) -> Period {
        self.timeout.unwrap_or(Period::from_secs(if self.http.is_some() { 2 } else { 120 }))
    }
}

impl HttpCheck {
    pub fn namespace_and_name(&self) -> (&str, &str) {
        self.service.split_once('/').unwrap_or(("default", &self.service))
    }
}
