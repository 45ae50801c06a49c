//! Writes a pod's record, and says what an earlier record means for a policy. `inventory/record.rs` has the format.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::Value;

use super::{NamespaceFacts, Selection, validity};
use crate::api::labels;
use crate::inventory::record::{
    ADDED, Added, AppliedPolicies, CONTAINERS, INIT_CONTAINERS, Mark, VALUES, VOLUMES, ValuesHash,
};
use crate::merge::{Note, Outcome};
use crate::pod::{ContainerList, FieldSet, Holder, LazyPod, edit_field, edit_object, items, name_of};
use crate::policy::AcceptedPolicy;
use crate::policy::variables::hash_of_values_read;

/// Of the containers and volumes in `added=`. It keeps the record within the room that a pod has for it.
const MOST_ADDED: usize = 16;

impl<'a> AppliedPolicies<'a> {
    pub(super) fn mark(self, policy: &AcceptedPolicy) -> Option<Mark> {
        self.mark_of(policy.name(), policy.revision())
    }

    /// Whether the pod has this revision, and nothing of another.
    pub fn is_current(self, policy: &AcceptedPolicy) -> bool {
        self.mark(policy) == Some(Mark::None)
    }

    /// Whether the webhook has laid this revision on the pod, be the pod a copy or not.
    pub fn was_given(self, policy: &AcceptedPolicy) -> bool {
        matches!(self.mark(policy), Some(Mark::None | Mark::Copy))
    }

    /// Whether the pod fitted this revision's fragments when it was sent. None if the record does not say.
    pub(super) fn fitted(self, policy: &AcceptedPolicy) -> Option<bool> {
        self.mark(policy).filter(|mark| *mark != Mark::TooCostly).map(|mark| mark != Mark::PassedOver)
    }

    /// Whether the pod need not be given the policy again. A pod's author can write any record, so a policy that forbids
    /// opting out trusts none.
    pub(super) fn excuses_from(self, policy: &AcceptedPolicy) -> bool {
        !policy.forbids_opting_out() && self.was_given(policy)
    }

    /// Gives a function that tells whether a policy added a part. A record that is full may have left any part out.
    pub(super) fn may_have_added(self) -> impl Fn(Added<'_>) -> bool + use<'a> {
        let all = Vec::from_iter(self.added().take(MOST_ADDED));
        move |part| all.len() == MOST_ADDED || all.contains(&part)
    }
}

/// Whether the pod has been given these policies with the containers that it has now, so that there is nothing to do.
pub fn is_up_to_date(pod: &Value, selection: &Selection<'_>) -> bool {
    let record = AppliedPolicies::of(pod);
    selection.matching.iter().all(|policy| record.excuses_from(policy))
        && record.0 == text(selection, pod, &[], |_| None)
}

/// What must be parsed of a pod with this metadata to write its record. An earlier record may name volumes.
pub fn fields_read(metadata: &Value) -> FieldSet {
    if AppliedPolicies::of(metadata).0.is_empty() { FieldSet::NONE } else { FieldSet::of(Holder::Spec, "volumes") }
}

/// Puts the new record on the pod, unless the pod's own annotations leave no room for it.
/// `as_sent` is the pod that the policies' variables have read.
pub fn write(
    pod: &mut Value,
    selection: &Selection<'_>,
    notes: &[Note],
    facts: NamespaceFacts<'_>,
    as_sent: LazyPod<'_>,
) {
    let read_now =
        |policy: &AcceptedPolicy| hash_of_values_read(&policy.rules().variables, facts.sources(Some(&**as_sent)));
    let record = text(selection, pod, notes, read_now);
    if validity::has_room_for(&pod["metadata"]["annotations"], labels::APPLIED, &record) {
        let annotate =
            |slot: &mut Value| edit_object(slot, |all| _ = all.insert(labels::APPLIED.into(), record.into()));
        let in_metadata =
            |slot: &mut Value| edit_object(slot, |metadata| edit_field(metadata, "annotations", annotate));
        edit_object(pod, |pod| edit_field(pod, "metadata", in_metadata));
    }
}

fn text(
    selection: &Selection<'_>,
    pod: &Value,
    notes: &[Note],
    read_now: impl Fn(&AcceptedPolicy) -> Option<ValuesHash>,
) -> String {
    let before = AppliedPolicies::of(pod);
    let entry = |policy: &AcceptedPolicy, mark: Mark| [policy.name(), "=", policy.revision(), mark.text()].concat();
    let given = selection.matching.iter().map(|policy| {
        let is_copy = before.revision_of(policy.name()).is_some_and(|revision| revision != policy.revision());
        entry(policy, if is_copy { Mark::Copy } else { Mark::None })
    });
    let passed_over = selection.passed_over.iter().map(|policy| entry(policy, Mark::PassedOver));
    let too_costly = selection.too_costly.iter().map(|policy| entry(policy, Mark::TooCostly));
    let policies = Vec::from_iter(given.chain(passed_over).chain(too_costly)).join(",");
    let [init, plain] =
        ContainerList::BOTH.map(|list| Vec::from_iter(items(&pod["spec"][list.field]).iter().map(name_of)).join(","));
    let sections = added_section(pod, notes) + &values_section(selection, before, read_now);
    format!("{policies}{sections};{INIT_CONTAINERS}={init};{CONTAINERS}={plain}")
}

/// A pod that was given a policy earlier keeps the values of that time, so its record keeps their hash too.
fn values_section(
    selection: &Selection<'_>,
    before: AppliedPolicies<'_>,
    read_now: impl Fn(&AcceptedPolicy) -> Option<ValuesHash>,
) -> String {
    let mut section = String::new();
    for policy in selection.matching.iter().filter(|policy| policy.reads_namespace_metadata()) {
        let hash = if before.was_given(policy) { before.values_of(policy.name()) } else { read_now(policy) };
        let Some(hash) = hash else { continue };
        if section.is_empty() {
            section.extend([";", VALUES, "="]);
        } else {
            section.push(',');
        }
        // Writing to a string cannot fail.
        _ = write!(section, "{}:{hash}", policy.name());
    }
    section
}

/// What this merge added, and what the pod still has of the parts in its earlier record.
fn added_section(pod: &Value, notes: &[Note]) -> String {
    let adds_an_entry = |note: &&Note| note.outcome == Outcome::Set && note.path.first_entry() == Some(&note.path);
    let new = notes.iter().filter(adds_an_entry).filter_map(|note| {
        let container = note.path.as_container().map(|(_, name)| (CONTAINERS, name));
        let (list, name) = container.or_else(|| Some((VOLUMES, note.path.key_in("spec.volumes")?)))?;
        Some(Added { list, name, policy: &note.source })
    });
    let by_part = BTreeMap::from_iter(AppliedPolicies::of(pod).added().chain(new).map(|it| ((it.list, it.name), it)));
    let containers = ContainerList::all_in(&pod["spec"]).map(|container| (CONTAINERS, name_of(container)));
    let volumes = items(&pod["spec"]["volumes"]).iter().map(|volume| (VOLUMES, name_of(volume)));
    let parts = BTreeSet::from_iter(containers.chain(volumes).filter_map(|part| by_part.get(&part)));
    let entries = Vec::from_iter(parts.into_iter().take(MOST_ADDED).map(Added::to_string));
    if entries.is_empty() { String::new() } else { format!(";{ADDED}={}", entries.join(",")) }
}

/// CEL that is true of a pod whose record holds this revision, with any mark, and the containers that the pod has now.
pub fn cel_is_current(policy: &AcceptedPolicy) -> String {
    let record = cel_annotation(labels::APPLIED);
    let [init, plain] =
        ContainerList::BOTH.map(|list| format!("object.spec.?{}.orValue([]).map(c, c.name).join(',')", list.field));
    format!(
        "(',' + {record}).contains(',{}={}') && {record}.endsWith(';init=' + {init} + ';containers=' + {plain})",
        policy.name(),
        policy.revision(),
    )
}

/// CEL for an annotation's value, which is empty when the pod lacks it.
pub fn cel_annotation(key: &str) -> String {
    format!("object.metadata.?annotations[?'{key}'].orValue('')")
}
