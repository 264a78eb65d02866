//! `badConfig`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FaultKind, FaultReview};
use crate::scenario::{Act, Effect, Event, Part, Role, Text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum BadConfig {
    PreKubeadmCommand(Text),
    ApiServerArgs(BTreeMap<String, Text>),
    KubeletConfig(serde_json::Map<String, serde_json::Value>),
    File { path: Text, content: Text },
}

impl BadConfig {
    pub fn field(&self) -> &'static str {
        match self {
            Self::PreKubeadmCommand(_) => "preKubeadmCommand",
            Self::ApiServerArgs(_) => "apiServerArgs",
            Self::KubeletConfig(_) => "kubeletConfig",
            Self::File { .. } => "file",
        }
    }
}

impl FaultKind for BadConfig {
    fn effect(&self) -> Effect {
        match self {
            Self::PreKubeadmCommand(_) => Effect::new(Act::Misconfigure, &[Part::Bootstrap]),
            Self::ApiServerArgs(_) => Effect::new(Act::Reconfigure, &[Part::ApiServer]),
            Self::KubeletConfig(_) | Self::File { .. } => Effect::on_whole_machine(Act::Misconfigure),
        }
    }

    fn detail(&self) -> String {
        self.field().into()
    }

    fn default_target(&self) -> Option<Role> {
        Some(Role::NewNodes)
    }

    fn review(&self, review: &mut FaultReview<'_, '_>) {
        let field = self.field();
        match self {
            Self::PreKubeadmCommand(command) => {
                let event = review.event;
                let before_join = matches!(event, Event::MachineCreated | Event::ImagesPulled);
                let runs = review.target.is(Role::NewNodes)
                    || (review.target.is(Role::NewNode) && before_join)
                    || (!review.scenario().adds_machines() && event != Event::NodeDrained);
                let rule =
                    "it would never run: target `new-nodes`, or `new-node` at `machine-created` or `images-pulled`";
                review.require(runs, field, rule);
                review.require(!command.trim().is_empty(), field, "the command is empty");
            }
            Self::ApiServerArgs(args) => {
                review.require(!args.is_empty(), field, "give at least one flag");
                review.flags(field, args.keys());
            }
            Self::KubeletConfig(fields) => review.require(!fields.is_empty(), field, "give at least one field"),
            Self::File { path, .. } => {
                let refusal = crate::scenario::files::path_refusal(path);
                review.require(refusal.is_none(), "file.path", refusal.unwrap_or_default());
            }
        }
    }
}
