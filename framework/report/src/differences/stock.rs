//! The differences between two stocks, in names and plain words. A digest would tell the reader nothing.

use std::collections::{BTreeMap, BTreeSet};

use rollcage_core::history::{Readiness, Settings, Stock};

use super::{ABSENT, Row};

/// Each row with whether it is routine.
pub fn compare(before: &Stock, after: &Stock, has_new_versions: bool) -> Vec<(Row, bool)> {
    let mut rows = Vec::from_iter(settings(&before.cluster, &after.cluster));
    rows.extend(machines(before, after));
    rows.sort_by(|a, b| a.name.cmp(&b.name));
    rows.extend(workloads(before, after));
    let mut rows = Vec::from_iter(rows.into_iter().map(|row| {
        let is_routine = after.explained.contains(&row.name);
        (row, is_routine)
    }));
    rows.extend(objects(before, after, has_new_versions));
    rows
}

/// Every name in either, with what each has for it.
fn pairs<'a, T>(
    before: &'a BTreeMap<String, T>,
    after: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a String, Option<&'a T>, Option<&'a T>)> {
    let names = BTreeSet::from_iter(before.keys().chain(after.keys()));
    names.into_iter().map(|name| (name, before.get(name), after.get(name)))
}

fn settings<'a>(before: &'a Settings, after: &'a Settings) -> impl Iterator<Item = Row> {
    let word = |value: Option<&String>, for_digest: &str| match value {
        None => ABSENT.to_owned(),
        Some(value) if value.starts_with('#') => for_digest.to_owned(),
        Some(value) => value.clone(),
    };
    pairs(before, after).filter(|(_, old, new)| old != new).map(move |(name, old, new)| {
        Row::new(name, word(old, "set"), word(new, if old.is_some() { "another value" } else { "set" }))
    })
}

/// A machine is compared with itself, and a new one with the old one that is most like it.
fn machines(before: &Stock, after: &Stock) -> impl Iterator<Item = Row> {
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for (machine, now) in &after.machines {
        let likest = || before.machines.values().min_by_key(|old| settings(old, now).count());
        for row in before.machines.get(machine).or_else(likest).into_iter().flat_map(|old| settings(old, now)) {
            places.entry((row.name, row.before, row.after)).or_default().push(machine.to_string());
        }
    }
    places.into_iter().map(|((name, before, after), machines)| Row { name, machines, before, after })
}

/// One that is new or gone is listed as an object.
fn workloads<'a>(before: &'a Stock, after: &'a Stock) -> impl Iterator<Item = Row> {
    let words = |state: &Readiness| match state.nodes {
        Some(nodes) => format!("{} of {nodes} ready", state.ready),
        None => format!("{} ready", state.ready),
    };
    pairs(&before.workloads, &after.workloads)
        .filter_map(move |(name, old, new)| Some(Row::new(name, words(old?), words(new?))))
        .filter(|row| row.before != row.after)
}

fn objects<'a>(before: &'a Stock, after: &'a Stock, has_new_versions: bool) -> impl Iterator<Item = (Row, bool)> {
    pairs(&before.objects, &after.objects).filter_map(move |(name, old, new)| {
        let resource = Vec::from_iter(name.split('/').take(2)).join("/");
        let is_resource = *name == resource;
        // Nothing is known of the objects of a resource that could not be listed.
        if !is_resource && [before, after].iter().any(|stock| stock.unreadable.contains_key(&resource)) {
            return None;
        }
        let state = |stock: &Stock, is_there: bool| match is_there {
            _ if stock.unreadable.contains_key(name) => "unreadable",
            true => "present",
            false => ABSENT,
        };
        let (was, is) = (state(before, old.is_some()), state(after, new.is_some()));
        match (old, new) {
            (None, Some(new)) if was != is => {
                Some((Row::new(name, was, is), has_new_versions && (new.builtin || is_resource)))
            }
            _ if was != is => Some((Row::new(name, was, is), false)),
            (Some(old), Some(new)) if old.digest != new.digest => {
                Some((Row::new(name, was, "changed"), has_new_versions && old.builtin))
            }
            _ => None,
        }
    })
}
