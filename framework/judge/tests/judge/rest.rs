//! When the runner may stop waiting for a cluster.

use rollcage_core::history::{AddressList, Canaries, Fact, ListEntry};
use rollcage_judge::is_at_rest;

use crate::script::*;

/// Whether it is at rest after a success, and after a halt.
fn rests(change: impl FnOnce(&mut Script) -> &mut Script) -> [bool; 2] {
    let mut script = Script::new(&[]);
    change(&mut script);
    [false, true].map(|halted| is_at_rest(&script.world, halted))
}

#[test]
fn a_sound_and_tidy_cluster_is_at_rest() {
    assert_eq!(rests(|script| script.replace_rest()), [true, true]);
}

#[test]
fn only_a_success_waits_for_nodes_and_canaries() {
    assert_eq!(rests(|script| script.node("cp2", false)), [false, true]);
    assert_eq!(rests(|script| script.show_keeper(None)), [false, true]);
    let no_webhook =
        |script: &Script| Fact::Canaries(Canaries { ready_webhook_pods: 0, ..script.world.canaries.clone() });
    assert_eq!(rests(|script| script.record(no_webhook(script))), [false, true]);
}

#[test]
fn both_wait_for_leftovers_to_go_and_for_a_list_of_nodes() {
    assert_eq!(rests(|script| script.node("cp9", true)), [false, false]);
    assert_eq!(rests(|script| script.record(Fact::Nodes(None))), [false, false]);
    let stale = |script: &Script| {
        let entries = vec![ListEntry { address: script.world.machines[0].address, node: None }];
        Fact::Listed { list: AddressList::KubernetesService, entries }
    };
    assert_eq!(rests(|script| script.record(stale(script)).replace_rest()), [false, false]);
}
