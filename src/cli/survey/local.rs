//! Records from saved objects, for `status --local`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::selection::{PassedOver, judged_kind};
use super::{Choice, Key, Selection, Snapshot, Subject};
use crate::cli::Error;
use crate::cli::target::{Kind, Target};
use crate::manifest::{Diagnostic, Object};
use crate::readiness::record::{Event, Meta, Pod, ReplicaSet, Resource, Workload};

/// Here `KIND/NAME` picks among the input's objects, and with none they are all chosen.
pub fn read_snapshot(choice: &Choice) -> Result<(Snapshot, Selection), Error> {
    let mut snapshot = Snapshot::default();
    let (mut keys, mut passed_over) = (BTreeSet::new(), PassedOver::default());
    choice.files.read(|objects, findings| {
        for object in objects {
            let namespace = object.namespace().unwrap_or(choice.namespace.offline());
            match add(&mut snapshot, &object, namespace) {
                Ok(Use::Subject(kind)) if choice.admits(&object) => {
                    keys.insert(Key::new(kind, namespace, object.name()));
                }
                Ok(Use::Subject(_) | Use::Evidence) => {}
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
    Ok((snapshot, Selection::Named(keys)))
}

/// Without `-n`, a name means that object in whichever namespace the input has it.
fn named(choice: &Choice, target: &Target, keys: &BTreeSet<Key>) -> Vec<Key> {
    let found: Vec<_> = keys.iter().filter(|key| key.kind == target.kind && key.name == target.name).cloned().collect();
    if found.is_empty() || choice.namespace.name.is_some() {
        return vec![Key::new(target.kind, choice.namespace.offline(), &target.name)];
    }
    found
}

enum Use {
    Subject(Kind),
    Evidence,
    None,
}

fn add(snapshot: &mut Snapshot, object: &Object, namespace: &str) -> Result<Use, Diagnostic> {
    let placed = |meta: Meta| Meta { namespace: namespace.into(), ..meta };
    if let Some(kind) = judged_kind(object) {
        let subject = if matches!(kind, Kind::Environment | Kind::PodDefaults) {
            let resource: Resource = object.parse()?;
            Subject::Resource(Resource { meta: placed(resource.meta), ..resource })
        } else {
            let workload: Workload = object.parse()?;
            Subject::Workload(Workload { meta: placed(workload.meta), ..workload })
        };
        snapshot.add_subject(kind, Arc::new(subject));
        return Ok(Use::Subject(kind));
    }
    match (object.group(), object.kind()) {
        ("apps", "ReplicaSet") => {
            let set: ReplicaSet = object.parse()?;
            snapshot.add_replica_set(Arc::new(ReplicaSet { meta: placed(set.meta), ..set }));
        }
        ("", "Pod") => {
            let pod: Pod = object.parse()?;
            snapshot.add_pod(Arc::new(Pod { meta: placed(pod.meta), ..pod }));
        }
        ("" | "events.k8s.io", "Event") => {
            let event: Event = object.parse()?;
            snapshot.add_event(Arc::new(Event { meta: placed(event.meta), ..event }));
        }
        ("", "Node") => snapshot.nodes.push(Arc::new(object.parse()?)),
        _ => return Ok(Use::None),
    }
    Ok(Use::Evidence)
}
