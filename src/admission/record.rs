//! The annotation `podtailor.dev/applied`: which revisions a pod was given, and its containers at the time.
//!
//! It reads `logs=5e0c1f72ab,proxy=90d4c3b1e7;init=fetch;containers=app,shipper`. Both this code and the API server
//! read it, the latter so that it calls the webhook once however many policies match.
//!
//! A pod that was created with another revision in its record, as one from a backup is, may still hold what that gave it.
//! Its entry reads `logs=5e0c1f72ab+copy`. The API server looks at the revision alone, and sends the pod no more; here it
//! is not current.
//!
//! The containers and volumes that policies added stand [before those lists](crate::inventory::added).
//!
//! A policy whose fragments passed the pod over has an entry too, `gpu=0b7a11c4de+not`, after all others. What policies
//! then made of the pod cannot make it fit.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Selection;
use crate::api::labels;
use crate::inventory::added::{self, Added};
use crate::merge::{Note, Outcome};
use crate::pod::{ContainerList, items, name_of, text};
use crate::policy::AcceptedPolicy;

/// Keeps the record within the room that a pod has for it.
const MOST_ADDED: usize = 16;
const COPY: &str = "+copy";
const PASSED_OVER: &str = "+not";

/// What a pod has of one policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Standing {
    /// This revision, and nothing of another.
    Current,
    /// This revision, laid on a copy that may still hold what another gave it.
    Copy,
    /// Another revision, or none.
    Lacking,
    /// The policy is gone or no longer matches, and the pod may still hold what it gave.
    Unwanted,
}

impl Standing {
    pub fn of(recorded: Option<&str>, policy: &AcceptedPolicy) -> Self {
        match recorded.and_then(|revision| revision.strip_prefix(policy.revision())) {
            Some("") => Self::Current,
            Some(COPY) => Self::Copy,
            _ => Self::Lacking,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct AppliedPolicies<'a>(&'a str);

impl<'a> AppliedPolicies<'a> {
    /// Any text is a record; what makes no sense in it names no policy.
    pub fn new(annotation: &'a str) -> Self {
        Self(annotation)
    }

    pub fn of(pod: &'a Value) -> Self {
        Self(text(&pod["metadata"]["annotations"][labels::APPLIED]))
    }

    /// The part that names policies, which is all that is read of a pod once it exists.
    fn without_containers(self) -> &'a str {
        self.0.split_once(';').map_or(self.0, |(policies, _)| policies)
    }

    /// Each policy's name and revision, the strongest first.
    pub fn policies(self) -> impl DoubleEndedIterator<Item = (&'a str, &'a str)> {
        self.entries().filter(|(_, revision)| !revision.ends_with(PASSED_OVER))
    }

    fn entries(self) -> impl DoubleEndedIterator<Item = (&'a str, &'a str)> {
        self.without_containers().split(',').filter_map(|entry| entry.split_once('='))
    }

    /// Whether the pod fitted this revision's fragments when it was sent. None if the record does not say.
    pub fn fitted(self, policy: &AcceptedPolicy) -> Option<bool> {
        let (_, revision) = self.entries().find(|(name, _)| *name == policy.name())?;
        revision.strip_prefix(policy.revision()).map(|mark| mark != PASSED_OVER)
    }

    /// Whether the pod need not be given the policy again. Its author can write any record, so not every policy trusts one.
    pub fn excuses_from(self, policy: &AcceptedPolicy) -> bool {
        !policy.forbids_opting_out() && self.was_given(policy)
    }

    /// The names of the init containers and containers that the pod had then.
    pub fn containers(self) -> impl Iterator<Item = &'a str> {
        let lists = self.0.split(';').skip(1).filter(|list| !list.starts_with(added::START));
        lists.filter_map(|list| list.split_once('=')).flat_map(|(_, names)| names.split(','))
    }

    pub fn added(self) -> impl Iterator<Item = Added<'a>> {
        added::in_record(self.0)
    }

    /// Tells, by policy, list and name, whether the policy added that part. A full record may have left any out.
    pub fn may_have_added(self) -> impl Fn(&str, &str, &str) -> bool {
        let all = Vec::from_iter(self.added().take(MOST_ADDED));
        move |policy, list, name| {
            all.len() == MOST_ADDED || all.iter().any(|it| (it.policy, it.list, it.name) == (policy, list, name))
        }
    }

    pub fn revision_of(self, policy: &str) -> Option<&'a str> {
        self.policies().find_map(|(name, revision)| (name == policy).then_some(revision))
    }

    fn standing(self, policy: &AcceptedPolicy) -> Standing {
        Standing::of(self.revision_of(policy.name()), policy)
    }

    pub fn is_current(self, policy: &AcceptedPolicy) -> bool {
        self.standing(policy) == Standing::Current
    }

    /// Whether the webhook has laid this revision on the pod, be it a copy or not.
    pub fn was_given(self, policy: &AcceptedPolicy) -> bool {
        self.standing(policy) != Standing::Lacking
    }
}

/// Whether the pod has been given these policies with the containers that it has now, so that there is nothing to do.
pub fn is_settled(pod: &Value, selection: &Selection<'_>) -> bool {
    let record = AppliedPolicies::of(pod);
    selection.matching.iter().all(|policy| record.excuses_from(policy)) && record.0 == write(selection, pod, &[])
}

/// The record that takes the place of the pod's.
pub fn write(selection: &Selection<'_>, pod: &Value, notes: &[Note]) -> String {
    let (before, spec) = (AppliedPolicies::of(pod), &pod["spec"]);
    let mut revisions = Vec::from_iter(selection.matching.iter().map(|policy| {
        let is_copy = before.revision_of(policy.name()).is_some_and(|revision| revision != policy.revision());
        format!("{}={}{}", policy.name(), policy.revision(), if is_copy { COPY } else { "" })
    }));
    revisions.extend(selection.passed_over.iter().map(|it| format!("{}={}{PASSED_OVER}", it.name(), it.revision())));
    let names = |list: &str| items(&spec[list]).iter().map(name_of).collect::<Vec<_>>().join(",");
    let added = additions(pod, notes);
    format!("{}{added};init={};containers={}", revisions.join(","), names("initContainers"), names("containers"))
}

/// Those of this merge, and those of the pod's record that it still has.
fn additions(pod: &Value, notes: &[Note]) -> String {
    let new = notes.iter().filter(|note| note.outcome == Outcome::Set).filter_map(|note| {
        let (list, name) = note.path.strip_prefix("spec.")?.strip_suffix(']')?.split_once('[')?;
        let list = if list == "initContainers" { added::CONTAINERS } else { list };
        Some(Added { list, name, policy: &note.source })
    });
    let by_part = BTreeMap::from_iter(AppliedPolicies::of(pod).added().chain(new).map(|it| ((it.list, it.name), it)));
    let containers = ContainerList::all_in(&pod["spec"]).map(|it| (added::CONTAINERS, name_of(it)));
    let parts = containers.chain(items(&pod["spec"]["volumes"]).iter().map(|it| (added::VOLUMES, name_of(it))));
    let entries = BTreeSet::from_iter(parts.filter_map(|part| by_part.get(&part)));
    let entries = Vec::from_iter(entries.into_iter().take(MOST_ADDED).map(Added::to_string));
    if entries.is_empty() { String::new() } else { format!(";{}{}", added::START, entries.join(",")) }
}

/// CEL that is true of a pod whose record holds this revision, also as a copy's, and today's containers.
pub fn cel_is_current(policy: &AcceptedPolicy) -> String {
    let record = cel_annotation(labels::APPLIED);
    let names = |list: &str| format!("object.spec.?{list}.orValue([]).map(c, c.name).join(',')");
    format!(
        "(',' + {record}).contains(',{}={}') && {record}.endsWith(';init=' + {} + ';containers=' + {})",
        policy.name(),
        policy.revision(),
        names("initContainers"),
        names("containers"),
    )
}

/// CEL for an annotation's value; empty when the pod lacks it.
pub fn cel_annotation(key: &str) -> String {
    format!("object.metadata.?annotations[?'{key}'].orValue('')")
}
