//! Which of a pod's revisions a new pod would not get, and since when.
//!
//! A deleted policy leaves nothing in the cluster that says when it went, so the leader keeps these times in memory. A
//! new leader takes every earlier withdrawal to have happened as it began to lead. A time that is too late costs at
//! most one more deletion of a pod that is stranded anyway.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::publishing::HANDOVER;
use super::standing::Standing;
use crate::api::{PolicyName, names};
use crate::inventory::{Namespace, SlimPod};
use crate::policy::{AcceptedPolicy, PolicySet};

pub struct Withdrawals {
    /// The time for a policy that this leader has never seen in force.
    began: Timestamp,
    by_policy: HashMap<String, LastChange>,
}

struct LastChange {
    /// None once it is out of force.
    in_force: Option<Arc<AcceptedPolicy>>,
    /// From when on every replica knows of the change.
    since: Timestamp,
    /// The revision that was halted last. It is kept, because a revert or a deletion wipes the halt from the status.
    halted: Option<String>,
}

/// How a pod's successor would differ from it.
#[derive(Debug, Default)]
pub struct Succession {
    pub withdrawn: Vec<Withdrawal>,
    /// The policies in force that the pod has, or that its successor would get.
    pub policies: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Withdrawal {
    pub policy: String,
    pub revision: String,
    pub since: Timestamp,
    pub was_halted: bool,
}

impl Withdrawals {
    pub fn new(now: Timestamp) -> Self {
        Self { began: known_everywhere(now), by_policy: HashMap::new() }
    }

    /// Notes which policies have changed or gone since the last call.
    pub fn observe(&mut self, policies: &PolicySet, is_halted: impl Fn(&AcceptedPolicy) -> bool, now: Timestamp) {
        let since = known_everywhere(now);
        for (name, last) in &mut self.by_policy {
            if policies.get(name).is_none() && last.in_force.take().is_some() {
                last.since = since;
            }
        }
        for policy in policies.all() {
            let last = self.by_policy.get(policy.name());
            if last.and_then(|last| last.in_force.as_ref()).is_some_and(|known| Arc::ptr_eq(known, policy)) {
                continue;
            }
            let halted = if is_halted(policy) {
                Some(policy.revision().to_owned())
            } else {
                last.and_then(|last| last.halted.clone()).filter(|halted| halted != policy.revision())
            };
            let change = LastChange { in_force: Some(policy.clone()), since, halted };
            self.by_policy.insert(policy.name().to_owned(), change);
        }
    }

    /// Forgets the policies that were gone by `before`, and that none of these pods has.
    pub fn forget_unused(&mut self, pods: &[Arc<SlimPod>], before: Timestamp) {
        let recorded = HashSet::<_>::from_iter(pods.iter().flat_map(|pod| pod.record().policies()).map(|it| it.0));
        self.by_policy
            .retain(|name, last| last.in_force.is_some() || last.since > before || recorded.contains(&**name));
    }

    /// `policies` are those that were observed last. `is_deleted` must be sure of its answer, since a policy is also
    /// out of force while it is unreadable, is not accepted yet, or has not been listed.
    pub fn succession(
        &self,
        policies: &PolicySet,
        namespace: &Namespace,
        pod: &SlimPod,
        is_deleted: impl Fn(&str) -> bool,
    ) -> Succession {
        let mut succession = Succession::default();
        // It is read once, since a record can name hundreds.
        let recorded = HashMap::<_, _>::from_iter(pod.record().policies().rev());
        for (name, standing) in policies.standings_of(namespace, &pod.into()) {
            let in_force = policies.get(name);
            succession.policies.extend(in_force.map(|_| name.to_owned()));
            let Some(revision) = recorded.get(name).and_then(|marked| marked.split('+').next()) else { continue };
            let can_withdraw = match in_force.map(AcceptedPolicy::settings) {
                // Suspending asks the operator to keep its hands off. Only the switch for an emergency outranks that.
                Some(settings) => !settings.suspend || !settings.webhook.enabled,
                // A pod's author can write any text in a record, and this name ends up in a metric.
                None => names::is_dns_subdomain(PolicyName::parse(name).name) && is_deleted(name),
            };
            if can_withdraw && matches!(standing, Standing::Lacking | Standing::Unwanted) {
                let last = self.by_policy.get(name);
                succession.withdrawn.push(Withdrawal {
                    policy: name.to_owned(),
                    revision: revision.to_owned(),
                    since: last.map_or(self.began, |last| last.since),
                    was_halted: last.is_some_and(|last| last.halted.as_deref() == Some(revision)),
                });
            }
        }
        succession
    }
}

/// The whole second by which every replica serves what the leader sees now.
fn known_everywhere(now: Timestamp) -> Timestamp {
    let second = Timestamp::from_second(now.as_second()).unwrap_or(now);
    second + SignedDuration::from_secs(1) + HANDOVER
}
