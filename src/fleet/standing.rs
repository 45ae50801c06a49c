//! How a pod that exists stands with today's policies: current, outdated, or missed.

use std::collections::BTreeMap;

use crate::admission::Candidate;
use crate::api::PolicyName;
use crate::inventory::record::{Mark, mark_in};
use crate::inventory::{Namespace, SlimPod, Timestamp};
use crate::policy::variables::have_values_changed;
use crate::policy::{AcceptedPolicy, PolicySet};

/// What a pod has of one policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Standing {
    /// It has this revision, and nothing of another.
    Current,
    /// It has this revision, but is a copy that may still hold what another revision gave it.
    Copy,
    /// It has this revision, but a label or annotation that the policy read of its namespace has changed since.
    ValuesChanged,
    /// It has another revision, or none.
    Lacking,
    /// The policy is gone or no longer matches, and the pod may still hold what it gave.
    Unwanted,
}

impl Standing {
    fn of(recorded: Option<&str>, policy: &AcceptedPolicy) -> Self {
        match recorded.and_then(|recorded| mark_in(recorded, policy.revision())) {
            Some(Mark::None) => Self::Current,
            Some(Mark::Copy) => Self::Copy,
            Some(Mark::PassedOver | Mark::TooCostly) | None => Self::Lacking,
        }
    }
}

impl PolicySet {
    /// Each policy that a pod should have or has, by name. None for a pod that has ended or is being deleted, which
    /// needs no restart.
    pub fn standings<'a>(&'a self, namespace: &Namespace, pod: &'a SlimPod) -> Vec<(&'a str, Standing)> {
        if !pod.is_active() {
            return Vec::new();
        }
        let mut standings = self.standings_of(namespace, &Candidate::from(pod));
        for (name, standing) in &mut standings {
            if *standing == Standing::Current && self.have_values_changed(name, namespace, pod) {
                *standing = Standing::ValuesChanged;
            }
        }
        standings
    }

    fn have_values_changed(&self, policy: &str, namespace: &Namespace, pod: &SlimPod) -> bool {
        let record = pod.record();
        let Some(recorded) = record.values_of(policy) else { return false };
        let mut versions = self.get(policy).into_iter().flat_map(AcceptedPolicy::versions);
        let given = versions.find(|version| record.is_current(version));
        given.is_some_and(|given| have_values_changed(&given.rules().variables, namespace, recorded))
    }

    /// Judges by revisions alone, and so never gives [`Standing::ValuesChanged`]. Restarts go by this, because an edit
    /// of a namespace must not set them off.
    pub fn standings_of<'a>(&'a self, namespace: &Namespace, pod: &Candidate<'a>) -> Vec<(&'a str, Standing)> {
        // Read once, since a record can name hundreds.
        let mut revisions = BTreeMap::from_iter(pod.record.policies().rev());
        let of = |policy: &'a AcceptedPolicy| (policy.name(), Standing::of(revisions.remove(policy.name()), policy));
        let mut standings = Vec::from_iter(self.matching(namespace, pod).into_iter().map(of));
        // A pod's author can write any record, and must not reach another team's counts by that.
        let is_ours = |name: &&str| PolicyName::parse(name).is_visible_in(&namespace.name);
        standings.extend(revisions.into_keys().filter(is_ours).map(|name| (name, Standing::Unwanted)));
        standings
    }

    /// The names of the policies for which a pod needs a restart, those that are gone too.
    pub fn outdated<'a>(&'a self, namespace: &Namespace, pod: &'a SlimPod) -> Vec<&'a str> {
        let standings = self.standings(namespace, pod).into_iter();
        standings.filter(|(_, standing)| *standing != Standing::Current).map(|(name, _)| name).collect()
    }

    /// The policies that were in force for a pod when it was created, and that it did not get. `served_since` gives
    /// that time of a policy's status. A namespace that changed afterwards may have come into their scope only then.
    pub fn missed(
        &self,
        namespace: &Namespace,
        pod: &SlimPod,
        served_since: impl Fn(&AcceptedPolicy) -> Option<Timestamp>,
    ) -> Vec<&AcceptedPolicy> {
        let record = pod.record();
        let given = std::collections::HashSet::<_>::from_iter(record.policies().map(|(name, _)| name));
        let mut policies = self.matching(namespace, &pod.into());
        policies.retain(|policy| {
            let is_later = |since: Timestamp| pod.meta.created > Some(since).max(namespace.written);
            !given.contains(policy.name()) && served_since(policy).is_some_and(is_later)
        });
        policies
    }
}
