//! Counts the pods and workloads in a policy's scope.

use super::applied::Standing;
use super::{AcceptedPolicy, Candidate, PolicySet};
use crate::api::GROUP;
use crate::api::poddefaults::{PodCounts, WorkloadCounts};
use crate::inventory::{Namespace, Pod, Timestamp, Workload};
use crate::readiness::{State, Verdict};

/// How many unhealthy workloads the condition names.
const NAMED: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Census {
    pub pods: PodCounts,
    pub workloads: WorkloadCounts,
    /// When the newest pod without this revision was made. A recent one may mean that the webhook is not reached.
    pub newest_outdated: Option<Timestamp>,
    /// Whether a workload's pods are refused because a call to this policy's webhook failed.
    pub blames_the_webhook: bool,
    /// When a verdict lapses even if nothing changes in the cluster.
    pub changes_at: Option<Timestamp>,
    unhealthy: Vec<String>,
}

/// What a census is about.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub policy: &'a AcceptedPolicy,
    /// All that are in force, since one's labels can bring a pod into another's scope.
    pub policies: &'a PolicySet,
    pub namespace: &'a Namespace,
    pub accepted: Timestamp,
}

impl Scope<'_> {
    fn holds(&self, subject: &Candidate<'_>) -> bool {
        self.policies.matching(self.namespace, subject).iter().any(|policy| policy.name() == self.policy.name())
    }
}

impl Census {
    pub fn count_pod(&mut self, scope: Scope<'_>, pod: &Pod) {
        let mut standings = scope.policies.standings(scope.namespace, pod).into_iter();
        let Some((_, standing)) = standings.find(|(policy, _)| policy.name() == scope.policy.name()) else { return };
        self.pods.matched += 1;
        *if standing == Standing::Current { &mut self.pods.current } else { &mut self.pods.outdated } += 1;
        // A copy that was given this revision has reached the webhook.
        self.newest_outdated = self.newest_outdated.max(pod.meta.created.filter(|_| standing == Standing::Lacking));
    }

    pub fn count_workload(&mut self, scope: Scope<'_>, workload: &Workload, judge: impl FnOnce() -> Verdict) {
        // A Job that ended earlier says nothing about this generation.
        if workload.ended().is_some_and(|ended| ended < scope.accepted) || !scope.holds(&workload.into()) {
            return;
        }
        let verdict = judge();
        self.changes_at = self.changes_at.into_iter().chain(verdict.changes_at()).min();
        if verdict.state == State::Failed || verdict.cause().is_some() {
            self.workloads.unhealthy += 1;
            let failed_call = format!("failed calling webhook \"{}.{GROUP}\"", scope.policy.name());
            self.blames_the_webhook |= verdict.message.contains(&failed_call);
            if self.unhealthy.len() < NAMED {
                let name = format!("{} {}/{}", workload.kind(), workload.meta.namespace, workload.meta.name);
                self.unhealthy.push(format!("{name}: {}: {}", verdict.reason, verdict.message));
            }
        } else if verdict.is_ready() {
            self.workloads.ready += 1;
        } else {
            self.workloads.progressing += 1;
        }
    }

    /// The unhealthy workloads and their causes, if there are any.
    pub fn trouble(&self) -> Option<String> {
        let more = usize::try_from(self.workloads.unhealthy).unwrap_or_default().saturating_sub(NAMED);
        let rest = (more > 0).then(|| format!("and {more} more"));
        // Each gets its share of the condition's message, so that a long one cannot push the others out.
        let named = self.unhealthy.iter().map(|line| line[..line.floor_char_boundary(700)].to_owned());
        (!self.unhealthy.is_empty()).then(|| named.chain(rest).collect::<Vec<_>>().join("; "))
    }
}
