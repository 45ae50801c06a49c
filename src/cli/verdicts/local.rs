//! Records from saved objects, for `status --local`.

use std::collections::BTreeSet;

use super::selection::{PassedOver, judged_kind};
use super::{Address, Choice, Judge, Selection};
use crate::api::Kind;
use crate::cli::Error;
use crate::cli::target::Target;
use crate::inventory::{Event, Meta, Pod, ReplicaSet, Resource, Workload};
use crate::manifest::{Diagnostic, Object};

/// Here `KIND/NAME` picks among the input's objects, and with none they are all chosen.
pub fn read_saved(choice: &Choice) -> Result<(Judge, Selection), Error> {
    let mut judge = Judge::default();
    let (mut keys, mut passed_over) = (BTreeSet::new(), PassedOver::default());
    choice.files.read(|objects, findings| {
        for (number, object) in objects.enumerate() {
            let namespace = object.namespace().unwrap_or(choice.namespace.offline());
            match add(&mut judge, &object, namespace, number) {
                Ok(Use::Judged(kind)) if choice.admits(&object) => {
                    keys.insert(Address::new(kind, namespace, object.name()));
                }
                Ok(Use::Judged(_) | Use::Evidence) => {}
                Ok(Use::None) => passed_over.add(&object),
                Err(error) => findings.errors.push(error),
            }
        }
    })?;
    passed_over.note();
    if !choice.targets.is_empty() {
        keys = choice.targets.iter().flat_map(|target| named(choice, target, &keys)).collect();
    }
    if keys.is_empty() {
        return Err(choice.nothing_in_the_input());
    }
    Ok((judge, Selection::Named(keys)))
}

/// Without `-n`, a name means that object in whichever namespace the input has it.
fn named(choice: &Choice, target: &Target, keys: &BTreeSet<Address>) -> Vec<Address> {
    let found: Vec<_> = keys.iter().filter(|key| key.kind == target.kind && key.name == target.name).cloned().collect();
    if found.is_empty() || choice.namespace.name.is_some() {
        return vec![Address::new(target.kind, choice.namespace.offline(), &target.name)];
    }
    found
}

enum Use {
    Judged(Kind),
    Evidence,
    None,
}

/// Evidence is kept under its `number` in the input, since by hand it is written without names, or with one name twice.
fn add(judge: &mut Judge, object: &Object, namespace: &str, number: usize) -> Result<Use, Diagnostic> {
    let placed = |meta: Meta| Meta { namespace: namespace.into(), ..meta };
    if let Some(kind) = judged_kind(object) {
        if let Some(store) = judge.workloads_in("").of(kind) {
            let workload: Workload = object.parse()?;
            store.insert(namespace, object.name(), Workload { meta: placed(workload.meta), ..workload });
        } else {
            let resource: Resource = object.parse()?;
            judge.resources_in("", kind).insert(
                namespace,
                object.name(),
                Resource { meta: placed(resource.meta), ..resource },
            );
        }
        return Ok(Use::Judged(kind));
    }
    let (workloads, number) = (judge.workloads_in(""), &number.to_string());
    match (object.group(), object.kind()) {
        ("apps", "ReplicaSet") => {
            let set: ReplicaSet = object.parse()?;
            workloads.replica_sets.insert("", number, ReplicaSet { meta: placed(set.meta), ..set });
        }
        ("", "Pod") => {
            let pod: Pod = object.parse()?;
            workloads.pods.insert("", number, Pod { meta: placed(pod.meta), ..pod });
        }
        ("" | "events.k8s.io", "Event") => {
            let event: Event = object.parse()?;
            workloads.events.insert("", number, Event { meta: placed(event.meta), ..event });
        }
        ("", "Node") => workloads.nodes.insert("", number, object.parse()?),
        _ => return Ok(Use::None),
    }
    Ok(Use::Evidence)
}
