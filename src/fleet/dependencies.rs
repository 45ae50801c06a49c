//! Decides whether the objects that a policy needs exist, and whether an edit has to wait for them.
//!
//! A policy in force only says what it lacks, in the condition `DependenciesReady`. An edit is not accepted while it
//! would give existing pods a new need that cannot be met, because their successors could not start.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use super::status;
use crate::admission::{Candidate, Pin};
use crate::api::conditions::{self, Phase, Summary};
use crate::api::copies::CopyEntry;
use crate::api::poddefaults::{DependencyWait, WAITING_FOR_DEPENDENCIES};
use crate::api::{Kind, PodDefaults, labels};
use crate::inventory::{Namespace, SlimPod, SourceFault};
use crate::policy::needs::NeededObject;
use crate::policy::{AcceptedPolicy, Installation, PolicySet};

/// An edit that has waited this long is `Stalled`, so that a GitOps sync fails and does not hang.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// How many missing objects a message names.
const NAMED: usize = 5;

/// Says whether the cluster has an object, by its kind, namespace and name. None if that kind cannot be read.
pub type Exists<'a> = &'a (dyn Fn(Kind, &str, &str) -> Option<bool> + Sync);

/// The first few objects that were found missing. It prints as a list for a message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MissingObjects(Vec<String>);

impl MissingObjects {
    /// The namespace is empty for an object that has none.
    pub fn add<'a>(&mut self, needs: impl IntoIterator<Item = NeededObject<'a>>, namespace: &str) {
        let place = if namespace.is_empty() { "the cluster" } else { namespace };
        let room = NAMED + 1 - self.0.len();
        self.0.extend(needs.into_iter().take(room).map(|(kind, name)| format!("{kind} {name} in {place}")));
    }

    pub fn add_source(&mut self, entry: &CopyEntry, fault: &SourceFault) {
        if !self.is_full() {
            self.0.push(format!("the source {entry}, which {fault}"));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether further objects would not change the message.
    pub fn is_full(&self) -> bool {
        self.0.len() > NAMED
    }
}

impl std::fmt::Display for MissingObjects {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let named = self.0[..self.0.len().min(NAMED)].join(", ");
        write!(formatter, "{named}{}", if self.is_full() { ", and more" } else { "" })
    }
}

/// Those of `needs` that a namespace lacks. With an empty namespace, those that the cluster lacks.
fn missing_from<'a>(
    namespace: &str,
    needs: &BTreeSet<NeededObject<'a>>,
    exists: Exists<'_>,
) -> BTreeSet<NeededObject<'a>> {
    let belongs_here = |kind: Kind| kind.is_namespaced != namespace.is_empty();
    let is_missing =
        |&(kind, name): &NeededObject<'a>| belongs_here(kind) && exists(kind, namespace, name) == Some(false);
    needs.iter().copied().filter(is_missing).collect()
}

/// What a policy in force needs and does not find.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Availability {
    pub missing: MissingObjects,
    /// The kinds of which it needs an object, and which the operator cannot read.
    pub unreadable: BTreeSet<Kind>,
}

impl Availability {
    /// While the policy is staged, each of its two versions counts in its own scope.
    pub fn of(
        policy: &AcceptedPolicy,
        installation: &Installation,
        namespaces: &[Arc<Namespace>],
        exists: Exists<'_>,
    ) -> Self {
        let versions = Vec::from_iter(policy.versions().map(|version| (version, version.needs())));
        let all_needs = BTreeSet::from_iter(versions.iter().flat_map(|(_, needs)| needs).copied());
        let mut missing = MissingObjects::default();
        missing.add(missing_from("", &all_needs, exists), "");
        for namespace in namespaces.iter().filter(|namespace| !namespace.terminating) {
            let in_scope = versions
                .iter()
                .filter(|(version, needs)| !needs.is_empty() && installation.can_give(version, namespace));
            let lacked = in_scope.flat_map(|(_, needs)| missing_from(&namespace.name, needs, exists));
            missing.add(BTreeSet::from_iter(lacked), &namespace.name);
            if missing.is_full() {
                break;
            }
        }
        // That a Secret cannot be read is the rule, and no fault.
        let kinds = all_needs.iter().map(|(kind, _)| *kind).filter(|kind| *kind != Kind::SECRET);
        Self { missing, unreadable: kinds.filter(|kind| exists(*kind, "", "").is_none()).collect() }
    }
}

/// A generation that is not accepted yet, beside the policies in force.
pub struct PendingEdit<'a> {
    edit: &'a AcceptedPolicy,
    needs: BTreeSet<NeededObject<'a>>,
    before: Arc<PolicySet>,
    after: Arc<PolicySet>,
}

impl<'a> PendingEdit<'a> {
    /// A staged edit is judged as it will be at the end of its rollout.
    pub fn new(edit: &'a AcceptedPolicy, in_force: &Arc<PolicySet>) -> Self {
        let unstaged = edit.clone().unstaged();
        let (before, after) = match edit.team() {
            Some(team) => {
                let others = in_force.of_team(team).filter(|other| other.name() != edit.name()).cloned();
                (in_force.unpacked_for(team), in_force.with_team(others.chain([unstaged]).collect()))
            }
            None => {
                let policies = in_force.all().cloned().chain([Arc::new(unstaged)]);
                (in_force.clone(), Arc::new(PolicySet::new(policies, in_force.installation().clone())))
            }
        };
        Self { edit, needs: edit.needs(), before, after }
    }

    /// The policies that would be in force with the edit.
    pub fn policies(&self) -> &Arc<PolicySet> {
        &self.after
    }

    fn in_force(&self) -> Option<&AcceptedPolicy> {
        self.before.get(self.edit.name())
    }

    fn is_on(&self, pod: &SlimPod) -> bool {
        pod.is_active() && pod.record().was_given(self.edit)
    }

    /// Whether it brings back a revision that pods still have, as after a restore. Such an edit never waits. An edit of
    /// the scope alone keeps the revision in force, so it is judged namespace by namespace.
    pub fn restores(&self, pods: &[Arc<SlimPod>]) -> bool {
        self.in_force().is_none_or(|in_force| in_force.revision() != self.edit.revision())
            && pods.iter().any(|pod| self.is_on(pod))
    }

    /// The classes that it newly needs, and that the cluster lacks.
    pub fn awaited_from_cluster(&self, exists: Exists<'_>) -> BTreeSet<NeededObject<'a>> {
        let versions = self.in_force().into_iter().flat_map(AcceptedPolicy::versions);
        let old_needs = BTreeSet::from_iter(versions.flat_map(AcceptedPolicy::needs));
        let mut missing = missing_from("", &self.needs, exists);
        missing.retain(|need| !old_needs.contains(need));
        missing
    }

    /// What it needs and a namespace in its scope lacks. Whether it waits for that depends on the pods there.
    pub fn missing_from(&self, namespace: &Namespace, exists: Exists<'_>) -> BTreeSet<NeededObject<'a>> {
        if namespace.terminating || self.after.installation().out_of_scope(self.edit, namespace).is_some() {
            return BTreeSet::new();
        }
        missing_from(&namespace.name, &self.needs, exists)
    }

    /// Those of the `missing` objects that one of the namespace's pods would newly need.
    pub fn awaited_for(
        &self,
        namespace: &Namespace,
        pods: &[Arc<SlimPod>],
        mut missing: BTreeSet<NeededObject<'a>>,
    ) -> BTreeSet<NeededObject<'a>> {
        if pods.iter().any(|pod| self.is_on(pod)) {
            return BTreeSet::new();
        }
        let name = self.edit.name();
        let before = self.before.unpacked_for(&namespace.name);
        let after = self.after.unpacked_for(&namespace.name);
        let reached = pods.iter().filter(|pod| {
            pod.is_active() && after.matching(namespace, &Candidate::from(&***pod)).iter().any(|it| it.name() == name)
        });
        // Most pods get the same versions, so the needs of each combination are worked out once.
        let mut combinations = Vec::new();
        for pod in reached {
            let versions = [Pin::New, Pin::Settled].map(|pin| {
                let matching = before.matching(namespace, &Candidate::from(&**pod).pinned(name, pin));
                matching.into_iter().find(|version| version.name() == name)
            });
            if !combinations.contains(&versions) {
                combinations.push(versions);
            }
        }
        let old_needs = Vec::from_iter(
            combinations
                .iter()
                .map(|versions| BTreeSet::from_iter(versions.iter().flatten().flat_map(|version| version.needs()))),
        );
        missing.retain(|need| old_needs.iter().any(|of_some_pods| !of_some_pods.contains(need)));
        missing
    }
}

/// The newest generation is held back.
#[derive(Clone, Debug, PartialEq)]
pub struct WaitingEdit {
    /// What the status keeps, so that a new leader goes on with the same wait.
    pub record: DependencyWait,
    pub summary: Summary,
    /// None once it is `Stalled`.
    pub stalls_in: Option<Duration>,
}

impl WaitingEdit {
    /// None if nothing is missing, or if `podtailor.dev/retry` has got a new value during the wait.
    pub fn of(policy: &PodDefaults, missing: &MissingObjects, now: Timestamp) -> Option<Self> {
        let generation = policy.metadata.generation.unwrap_or_default();
        let retry = policy.retry();
        let stored = policy.status.as_ref().and_then(|status| status.dependency_wait.as_ref());
        let is_overruled = retry.is_some() && stored.is_some_and(|stored| stored.retry.as_ref() != retry);
        if missing.is_empty() || is_overruled {
            return None;
        }
        let since = stored.filter(|stored| stored.generation == generation).map_or(now, |stored| stored.since.0);
        let waited = Duration::try_from(now.duration_since(since)).unwrap_or_default();
        let stalls_in = PATIENCE.checked_sub(waited).filter(|left| !left.is_zero());
        let why = format!(
            "it needs {missing}; create what is missing, or give the annotation {} a new value to go on without it",
            labels::RETRY
        );
        let phase = if stalls_in.is_some() { Phase::Reconciling } else { Phase::Stalled };
        Some(Self {
            record: DependencyWait { generation, since: conditions::stored_time(since), retry: retry.cloned() },
            summary: Summary::new(phase, WAITING_FOR_DEPENDENCIES, status::with_what_stays_in_force(policy, &why)),
            stalls_in,
        })
    }
}
