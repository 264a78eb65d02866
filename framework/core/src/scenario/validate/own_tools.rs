//! Refuses what the `kubeadm-upgrade` and `exec` drivers cannot do.

use super::Review;
use crate::release::ImageSource;
use crate::scenario::*;

impl Review<'_> {
    pub(super) fn kubeadm_upgrade(&mut self) {
        let Scenario { cluster, rollout, .. } = self.scenario;

        self.require(cluster.version.minor >= 31, "cluster.version", "an upgrade in place starts from 1.31 or later");
        self.via();

        let first = self.scenario.initial();
        for (path, spec) in [("rollout.to", self.scenario.desired()), ("rollout.correction", self.scenario.corrected())]
        {
            if path == "rollout.correction" && rollout.correction.is_none() {
                continue;
            }
            for (field, holds) in [
                ("controlPlanes", spec.control_planes == first.control_planes),
                ("workers", spec.workers == first.workers),
                (
                    "nodeImage",
                    !matches!(spec.machine.release.source, ImageSource::NodeImage(_))
                        || spec.machine.release.source == first.machine.release.source,
                ),
            ] {
                self.require(holds, format!("{path}.{field}"), "an upgrade in place keeps its machines");
            }
        }
    }

    pub(super) fn exec(&mut self) {
        let rollout = &self.scenario.rollout;

        let has_program = rollout.command.first().is_some_and(|program| !program.is_empty());
        self.require(has_program, "rollout.command", "give your tool and its arguments, as in [./upgrade.sh]");
    }
}
