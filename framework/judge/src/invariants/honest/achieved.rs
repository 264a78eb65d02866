//! What a rollout must have done to each machine, where the goal cannot be read off its processes.

use rollcage_core::history::{MachineName, MachineView, Part};
use rollcage_core::scenario::Program;
use rollcage_core::time::{Millis, SECOND};

use crate::goal::Shortfalls;
use crate::spans::Span;
use crate::state::{Attempt, RunState};

/// A component that a fault has harmed may start again this much later.
const BACK_OFF: Millis = 30 * SECOND;

pub fn add_shortfalls(run: &RunState, attempt: &Attempt, found: &mut Shortfalls) {
    let (from, to, rollout) = (&run.goal.initial.machine, &attempt.goal.machine, &run.scenario.rollout);
    // An image cannot be read off a process, but only a replaced or upgraded machine can have one.
    let needs_change = from.patches != to.patches || from.release.source != to.release.source;
    for view in run.world.with(Program::Kubelet) {
        let name = &view.name;
        // A tool of the user's may work in place, and shows that by what it has restarted.
        let in_place = rollout.driver.profile().is_users_tool && !view.is_new;
        let is_reworked = in_place && has_restarted(run, view);
        let list = if in_place { &mut found.unfinished } else { &mut found.wrong };
        if (rollout.force && !view.is_new && !is_reworked) || (needs_change && !view.is_changed() && !is_reworked) {
            list.push(format!(
                "{name} was not replaced{}",
                if in_place { ", and nothing on it was restarted" } else { "" }
            ));
        }
        for command in attempt.goal.pool(view.pool()).0.pre_kubeadm_commands.iter().filter(|_| !is_reworked) {
            let by_tool = |(machine, line): &(MachineName, String)| machine == name && line.contains(command.trim());
            if view.commands.iter().all(|(ran, _)| *ran != **command) && !run.tool_commands.iter().any(by_tool) {
                list.push(format!("{name} never ran `{command}`"));
            }
        }
    }
    found.unfinished.extend(leftover_flags(run, attempt));
}

/// Whether a component has started anew since the rollout began, on the tool's order or with no fault to account for it.
fn has_restarted(run: &RunState, view: &MachineView) -> bool {
    let began = run.attempts.first().map_or(0, |attempt| attempt.began);
    let is_faults_doing = |at: Millis, program: Program| {
        let window = Span { from: at.saturating_sub(BACK_OFF), to: at + 1 };
        // These two exit when they lose their lease.
        let needs_api = matches!(program, Program::ControllerManager | Program::Scheduler);
        run.strikes().any(|strike| {
            let is_hit = strike.victim.is(&view.name) && strike.effect.hits(&[program.into()]);
            let is_cut_off = needs_api && strike.effect.hits(&[Part::Etcd, Part::ApiServer, Part::Endpoint]);
            let is_reloaded = is_hit
                && strike.effect.is_setting()
                && program == Program::Kubelet
                && [strike.span.from, strike.span.to].iter().any(|moment| (window.from..window.to).contains(moment));
            is_reloaded || ((is_hit || is_cut_off) && run.harm(strike).cover(window) > 0)
        })
    };
    let is_ordered = |program: Program| {
        let mut lines = run.tool_commands.iter().filter(|(machine, _)| *machine == view.name);
        lines.any(|(_, line)| line.contains(&format!("restart {}", program.name())))
    };
    let mut restarts = run.health.of(&view.name).into_iter().flat_map(|health| &health.restarts);
    restarts.any(|&(at, program)| at >= began && (is_ordered(program) || !is_faults_doing(at, program)))
}

/// Flags that an earlier spec set and the goal has dropped.
fn leftover_flags(run: &RunState, attempt: &Attempt) -> Vec<String> {
    let mut dropped = run.goal.initial.machine.api_server_args.clone();
    dropped.extend(run.goal.desired.machine.api_server_args.clone());
    dropped.retain(|flag, _| !attempt.goal.machine.api_server_args.contains_key(flag));
    // kubeadm may set the same flag to the same value by itself, so only a machine from before counts.
    let old =
        run.world.live().filter(|view| !view.is_new).filter_map(|view| Some((&view.name, view.software.as_ref()?)));
    old.flat_map(|(name, software)| {
        let kept = dropped.iter().filter(move |(flag, value)| software.api_server_flag(flag) == Some(value));
        kept.map(move |(flag, value)| format!("the API server on {name} still runs with --{flag}={value}"))
    })
    .collect()
}
