use std::net::Ipv4Addr;

use rollcage_core::history::*;
use rollcage_core::scenario::Event;

const ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 213, 0, 10);

fn created(machine: &str) -> Fact {
    Fact::MachineCreated { machine: machine.into(), address: ADDRESS, programs: Default::default() }
}

fn member(id: u64, name: &str, learner: bool) -> Member {
    Member { id: MemberId(id), name: name.into(), address: Some(ADDRESS), learner }
}

fn replay(facts: &[Fact]) -> (World, Vec<String>) {
    let (mut world, mut log, mut events) = (World::default(), EventLog::default(), Vec::new());
    for fact in facts {
        world.apply(fact);
        let describe = |seen: Occurrence| format!("{} {} {}", seen.event, seen.nth, seen.machine.unwrap_or_default());
        events.extend(log.derive(fact, &world).into_iter().map(describe));
    }
    (world, events)
}

#[test]
fn events_count_from_the_rollout_and_come_once_each() {
    let old = member(1, "cp1", false);
    let (_, events) = replay(&[
        created("cp1"),
        Fact::Members(vec![old.clone()]),
        Fact::Stage(Stage::Rollout),
        created("cp2"),
        Fact::Members(vec![old.clone(), member(2, "", true)]),
        Fact::Members(vec![old.clone(), member(2, "cp2", true)]),
        Fact::Members(vec![old, member(2, "cp2", false)]),
        Fact::Members(vec![member(2, "cp2", false)]),
    ]);
    assert_eq!(
        events,
        ["start 1 ", "machine-created 1 cp2", "learner-added 1 cp2", "member-promoted 1 cp2", "member-removed 1 cp1"]
    );
}

#[test]
fn a_nameless_member_stays_with_its_machine_when_the_address_is_reused() {
    let nameless = Fact::Members(vec![member(1, "", true)]);
    let (world, _) = replay(&[
        created("cp1"),
        nameless.clone(),
        Fact::MachineDestroyed { machine: "cp1".into() },
        created("cp2"),
        nameless,
    ]);
    assert_eq!(world.owner_of(MemberId(1)).unwrap().name, "cp1");
    assert_eq!(world.member_of("cp2"), None);
}

#[test]
fn replacing_a_failed_machine_is_progress_only_once_it_gets_further() {
    let mut progress = Progress::starting_at(0);
    let mut advanced_after = |at, event, machine: &str| {
        progress.apply(&Record { at, fact: Fact::Event(Occurrence { event, nth: 1, machine: Some(machine.into()) }) });
        progress.advanced_at()
    };
    assert_eq!(advanced_after(1, Event::MachineCreated, "cp4"), 1);
    assert_eq!(advanced_after(2, Event::ImagesPulled, "cp4"), 2);
    assert_eq!(advanced_after(3, Event::MachineDestroyed, "cp4"), 2);
    assert_eq!(advanced_after(4, Event::MachineCreated, "cp5"), 2);
    assert_eq!(advanced_after(5, Event::ImagesPulled, "cp5"), 2);
    assert_eq!(advanced_after(6, Event::LearnerAdded, "cp5"), 6);
    assert_eq!(advanced_after(7, Event::MemberRemoved, "cp1"), 7);
}

#[test]
fn replacing_a_new_machine_by_one_of_a_later_version_is_progress() {
    let advanced_at = |minor| {
        let event = |event, machine: &str| Fact::Event(Occurrence { event, nth: 1, machine: Some(machine.into()) });
        let runs = |machine: &str, minor| {
            let versions = [("kubelet".to_owned(), rollcage_core::release::Version::new(1, minor, 0))].into();
            Fact::Software { machine: machine.into(), software: Software { versions, ..Software::default() } }
        };
        let facts = [
            event(Event::MachineCreated, "cp2"),
            runs("cp2", 33),
            event(Event::MachineCreated, "cp3"),
            runs("cp3", minor),
            event(Event::MachineDestroyed, "cp2"),
            event(Event::MachineCreated, "w2"),
        ];
        let mut progress = Progress::starting_at(0);
        (1..).zip(facts).for_each(|(at, fact)| progress.apply(&Record { at, fact }));
        progress.advanced_at()
    };
    assert_eq!([34, 33].map(advanced_at), [6, 3]);
}

#[test]
fn a_static_pod_that_restarts_is_progress_once_for_each_manifest() {
    let mut progress = Progress::starting_at(0);
    let mut advanced_after = |at, process: &str, manifest: &str| {
        let etcd = Component { process: Some(process.into()), healthy: true, manifest: Some(manifest.into()) };
        let components = [(rollcage_core::scenario::Program::Etcd, etcd)].into();
        progress.apply(&Record { at, fact: Fact::Components { machine: "cp1".into(), components } });
        progress.advanced_at()
    };
    let looks = [(1, "a", "old"), (2, "b", "old"), (3, "c", "old"), (4, "c", "new"), (5, "d", "new"), (6, "e", "new")];
    assert_eq!(looks.map(|(at, process, manifest)| advanced_after(at, process, manifest)), [0, 2, 2, 2, 5, 5]);
}

#[test]
fn a_component_has_changed_once_it_runs_from_something_new() {
    let etcd = |process: &str, manifest: &str| {
        let etcd = Component { process: Some(process.into()), healthy: true, manifest: Some(manifest.into()) };
        Fact::Components { machine: "cp1".into(), components: [(rollcage_core::scenario::Program::Etcd, etcd)].into() }
    };
    let kubelet = |minor| {
        let versions = [("kubelet".into(), rollcage_core::release::Version::new(1, minor, 0))].into();
        Fact::Software { machine: "cp1".into(), software: Software { versions, ..Software::default() } }
    };
    let begun = [created("cp1"), Fact::Stage(Stage::Rollout)];
    let pod = [etcd("a", "old"), etcd("b", "old"), etcd("b", "new"), etcd("c", "new"), etcd("d", "new")];
    let (_, events) = replay(&[&begun[..], &pod, &[kubelet(36), kubelet(36), kubelet(37), kubelet(37)]].concat());
    assert_eq!(
        events[1..],
        [
            "component-restarted 1 cp1",
            "component-restarted 2 cp1",
            "component-changed 1 cp1",
            "component-restarted 3 cp1",
            "component-changed 2 cp1"
        ]
    );
}
