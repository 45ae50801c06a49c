//! Records from saved objects, for `status --local`.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::choice::known_kind;
use super::operands::Operands;
use super::selection::USUAL;
use super::{Address, Judge, ObjectSelection, SelectionArgs, SelectionScope};
use crate::api::{Catalog, Kind};
use crate::cli::CommandError;
use crate::cli::preview::meant_type;
use crate::inventory::{
    AnyObject, Claim, Definition, Event, Meta, Node, ReplicaSet, Resource, SlimPod, Workload, fingerprint,
};
use crate::manifest::{Diagnostic, Findings, Manifest};

/// Reads saved objects. The operands pick among them, and with no operands all are chosen.
pub fn read_saved(choice: &SelectionArgs) -> Result<(Judge, ObjectSelection), CommandError> {
    let mut judge = Judge::default();
    let mut catalog = Catalog::default();
    let operands = choice.operands()?;
    // The workload stores are created even if the input holds no workload, since every verdict reads them.
    judge.workloads_in("");
    // A word may name a kind that only the input holds, so it is not refused yet.
    let typed = BTreeSet::from_iter(operands.kinds().into_iter().map(|word| catalog.called(word).ok()));
    let is_usual = |kind: Option<Kind>| kind.is_some_and(|kind| USUAL.contains(&kind));
    let keeps_all = !choice.rules.is_empty()
        || if typed.is_empty() { choice.takes_all_kinds() } else { !typed.iter().copied().all(is_usual) };
    let headings = choice.files.read(|objects, findings| {
        let headings = objects.enumerate().map(|(number, object)| {
            let namespace = object.namespace().unwrap_or(choice.namespace.offline());
            let mut added = add_record(&mut judge, &object, namespace, number);
            let kind = known_kind(&object);
            if kind.is_none() {
                report_slip(&object, findings);
            }
            // The slim records of these say all that is read of them, unless a rule or an operand asks for more.
            let is_slim = is_usual(kind) && choice.rules.is_empty()
                || matches!(kind, Some(Kind::EVENT | Kind::NODE)) && typed.is_empty();
            if keeps_all && !is_slim && added.is_ok() {
                added = add_whole(&judge, &object, kind_of(&object, &mut catalog), namespace);
            }
            findings.errors.extend(added.err());
            object.into_heading()
        });
        Vec::from_iter(headings)
    })?;

    let address = |object: &Manifest| {
        let kind = catalog.of(object.api_version(), object.kind())?;
        Some(Address::new(kind, object.namespace().unwrap_or(choice.namespace.offline()), object.name()))
    };
    let asked_kinds: BTreeSet<_> = operands.kinds().into_iter().map(|word| catalog.called(word)).try_collect()?;
    let keys: BTreeSet<_> = if asked_kinds.is_empty() {
        let is_evidence = |kind| matches!(kind, Kind::POD | Kind::REPLICA_SET);
        choice.with_a_row(headings, is_evidence).iter().filter_map(address).collect()
    } else {
        // Without `-n`, a name means that object in whichever namespace the input has it.
        let is_in_reach =
            |key: &Address| choice.namespace.name.as_ref().is_none_or(|name| [name, ""].contains(&&*key.namespace));
        let saved = headings.iter().filter(|object| choice.admits(object)).filter_map(address);
        let saved = Vec::from_iter(saved.filter(|key| asked_kinds.contains(&key.kind) && is_in_reach(key)));
        match &operands {
            Operands::Kinds(_) => saved.into_iter().collect(),
            Operands::Named(named) => {
                let namesakes = saved.into_iter().into_group_map_by(|key| (key.kind, key.name.clone()));
                let mut keys = BTreeSet::new();
                for (kind, name) in named {
                    let wanted = Address::new(catalog.called(kind)?, choice.namespace.offline(), name);
                    keys.extend(namesakes.get(&(wanted.kind, wanted.name.clone())).cloned().unwrap_or(vec![wanted]));
                }
                keys
            }
        }
    };
    if keys.is_empty() {
        return Err(choice.nothing_in_the_input());
    }
    Ok((judge, choice.selecting(SelectionScope::Named(keys), asked_kinds)?))
}

/// With no cluster to refuse it, a kind that is misspelt would pass for another project's.
fn report_slip(object: &Manifest, findings: &mut Findings) {
    if object.name().is_empty() && object.value["items"].is_array() {
        findings.errors.push(object.diagnose("kind", "its items would not be judged; write kind: List"));
    } else if let Some(meant) = meant_type(object) {
        findings.notes.push(object.diagnose("kind", format!("podtailor does not know it; did you mean {meant}?")));
    }
}

/// The kind of a saved object. With no cluster to ask, an unknown kind's plural and scope are guessed.
fn kind_of(object: &Manifest, catalog: &mut Catalog) -> Kind {
    catalog.of(object.api_version(), object.kind()).unwrap_or_else(|| {
        let singular = object.kind().to_lowercase();
        let plural = match singular.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e'])) {
            Some(stem) => format!("{stem}ies"),
            None => format!("{singular}{}", if singular.ends_with(['s', 'x']) { "es" } else { "s" }),
        };
        let is_namespaced = object.namespace().is_some() || object.value["metadata"]["uid"].is_null();
        let kind = Kind::served(object.api_version(), object.kind(), &plural, is_namespaced);
        catalog.add(kind, Vec::new());
        kind
    })
}

/// Evidence is kept under its `number` in the input, since by hand it is written without names, or with one name twice.
fn add_record(judge: &mut Judge, object: &Manifest, namespace: &str, number: usize) -> Result<(), Diagnostic> {
    let Some(kind) = known_kind(object) else { return Ok(()) };
    let placed = |meta: Meta| Meta { namespace: namespace.into(), ..meta };
    let name = object.name();
    let workloads = judge.workloads_in("");
    let number = &format!("#{number}");
    match (kind, workloads.of(kind)) {
        (_, Some(store)) => {
            let workload: Workload = object.parse()?;
            store.insert(namespace, name, Workload { meta: placed(workload.meta), ..workload });
        }
        (Kind::ENVIRONMENT | Kind::POLICY | Kind::TEAM_POLICY, _) => {
            let resource: Resource = object.parse()?;
            judge.resources_in("", kind).insert(namespace, name, Resource { meta: placed(resource.meta), ..resource });
        }
        (Kind::REPLICA_SET, _) => {
            let set: ReplicaSet = object.parse()?;
            workloads.replica_sets.insert("", number, ReplicaSet { meta: placed(set.meta), ..set });
        }
        (Kind::POD, _) => {
            let pod: SlimPod = object.parse()?;
            let name = if workloads.pods.get(namespace, name).is_none() { name } else { number };
            workloads.pods.insert(namespace, name, SlimPod { meta: placed(pod.meta), ..pod });
        }
        (Kind::CLAIM, _) => {
            let claim: Claim = object.parse()?;
            workloads.claims.insert(namespace, name, Claim { meta: placed(claim.meta), ..claim });
        }
        (Kind::EVENT, _) => {
            let event: Event = object.parse()?;
            workloads.events.insert("", number, Event { meta: placed(event.meta), ..event });
        }
        (Kind::NODE, _) => {
            // Only taints are read, for each workload that they keep out. So one node stands for all with the same,
            // unless pods must find it by name.
            let node: Node = object.parse()?;
            let key = if node.is_lost() { name.to_owned() } else { fingerprint(&node.taints).to_string() };
            workloads.nodes.insert("", &key, node);
        }
        _ => {}
    }
    Ok(())
}

fn add_whole(judge: &Judge, object: &Manifest, kind: Kind, namespace: &str) -> Result<(), Diagnostic> {
    if kind == Kind::DEFINITION {
        judge.objects.define(Arc::new(Definition::of(&object.value)));
    }
    let key = Address::new(kind, namespace, object.name());
    let mut whole =
        AnyObject::new(kind, object.value.clone()).map_err(|error| object.diagnose("", error.to_string()))?;
    for meta in whole.workload.iter_mut().map(|workload| &mut workload.meta).chain([&mut whole.meta]) {
        meta.namespace = (&*key.namespace).into();
    }
    judge.objects.store(kind, "").insert(&key.namespace, &key.name, whole);
    Ok(())
}
