//! The annotation `podtailor.dev/applied`: which revisions a pod was given, and its containers at the time.
//!
//! It reads `logs=5e0c1f72ab,proxy=90d4c3b1e7;init=fetch;containers=app,shipper`. Both this code and the API server
//! read it, the latter so that it calls the webhook once however many policies match.
//!
//! A pod that was created with another revision in its record, as one from a backup is, may still hold what that gave it.
//! Its entry reads `logs=5e0c1f72ab+copy`. The API server looks at the revision alone, and sends the pod no more; here it
//! is not current.
//!
//! A policy whose fragments passed the pod over has an entry too, `gpu=0b7a11c4de+not`, after all others. What policies
//! then made of the pod cannot make it fit.

use serde_json::Value;

use super::{AcceptedPolicy, Selection};
use crate::api::labels;
use crate::merge::{items, name_of, text};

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
}

impl Standing {
    pub(super) fn of(recorded: Option<&str>, policy: &AcceptedPolicy) -> Self {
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
    pub(super) fn fitted(self, policy: &AcceptedPolicy) -> Option<bool> {
        let (_, revision) = self.entries().find(|(name, _)| *name == policy.name())?;
        revision.strip_prefix(policy.revision()).map(|mark| mark != PASSED_OVER)
    }

    /// Whether the pod need not be given the policy again. Its author can write any record, so not every policy trusts one.
    pub(super) fn excuses_from(self, policy: &AcceptedPolicy) -> bool {
        !policy.forbids_opting_out() && self.was_given(policy)
    }

    /// The names of the init containers and containers that the pod had then.
    pub(super) fn containers(self) -> impl Iterator<Item = &'a str> {
        self.0.split(';').skip(1).filter_map(|list| list.split_once('=')).flat_map(|(_, names)| names.split(','))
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
    selection.matching.iter().all(|policy| record.excuses_from(policy)) && record.0 == write(selection, pod)
}

/// The record that takes the place of the pod's.
pub(super) fn write(selection: &Selection<'_>, pod: &Value) -> String {
    let (before, spec) = (AppliedPolicies::of(pod), &pod["spec"]);
    let mut revisions = Vec::from_iter(selection.matching.iter().map(|policy| {
        let is_copy = before.revision_of(policy.name()).is_some_and(|revision| revision != policy.revision());
        format!("{}={}{}", policy.name(), policy.revision(), if is_copy { COPY } else { "" })
    }));
    revisions.extend(selection.passed_over.iter().map(|it| format!("{}={}{PASSED_OVER}", it.name(), it.revision())));
    let names = |list: &str| items(&spec[list]).iter().map(name_of).collect::<Vec<_>>().join(",");
    format!("{};init={};containers={}", revisions.join(","), names("initContainers"), names("containers"))
}

/// CEL that is true of a pod whose record holds this revision, also as a copy's, and today's containers.
pub(super) fn cel_is_current(policy: &AcceptedPolicy) -> String {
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
pub(super) fn cel_annotation(key: &str) -> String {
    format!("object.metadata.?annotations[?'{key}'].orValue('')")
}
