//! Decides which stranded pods to delete, so that their controllers make sound ones.
//!
//! A pod is *stranded* when it is held up, and has a revision of a policy that a new pod would not get. Kubernetes
//! does not replace such a pod by itself, and a StatefulSet waits for it for ever.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

/// The most pods that one plan deletes. Plans are at least [`INTERVAL`] apart.
pub const MOST_AT_ONCE: usize = 10;
pub const INTERVAL: SignedDuration = SignedDuration::from_secs(1);
/// A pod that is still there so long after its grace period is on a lost node, or is held by a finalizer.
const OVERDUE: SignedDuration = SignedDuration::from_secs(30);

/// A Deployment, StatefulSet, DaemonSet or ReplicaSet.
#[derive(Clone, Debug, Default)]
pub struct HealingWorkload {
    /// Whether the annotation `podtailor.dev/restart` is "false".
    pub is_exempt: bool,
    pub pods: Vec<HealingPod>,
}

#[derive(Clone, Debug, Default)]
pub struct HealingPod {
    pub created: Timestamp,
    pub is_ready: bool,
    /// Whether its phase is `Pending`.
    pub is_pending: bool,
    /// For a pod that is being deleted, when its grace period ends.
    pub deletion_due: Option<Timestamp>,
    pub has_cause: bool,
    /// Whether the configurations of the policies that its successor would get have passed a probe.
    pub is_successor_served: bool,
    pub withdrawn: Vec<WithdrawnRevision>,
}

/// A revision that a pod has, and that its successor would not get.
#[derive(Clone, Debug, Default)]
pub struct WithdrawnRevision {
    pub policy: String,
    /// From when on no replica gives it. It is a whole second, as a pod's creation time is.
    pub since: Timestamp,
    /// Whether the pod has a cause in a container that this revision added.
    pub added_failing_container: bool,
    /// Whether podtailor restarted the workload for this revision.
    pub was_restarted_for: bool,
    pub was_halted: bool,
}

/// A pod to delete, by its place in the planner's input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pub workload: usize,
    pub pod: usize,
    /// The policy that stranded it.
    pub policy: String,
}

/// The pods to delete now. Workloads take turns, so that a large one does not keep the others waiting.
pub fn plan(workloads: &[HealingWorkload], now: Timestamp) -> Vec<Replacement> {
    let mut due = Vec::new();
    for (index, workload) in workloads.iter().enumerate() {
        due.extend(workload.replacements(index, now).take(MOST_AT_ONCE).enumerate());
    }
    due.sort_by_key(|(turn, _)| *turn);
    due.into_iter().take(MOST_AT_ONCE).map(|(_, replacement)| replacement).collect()
}

impl HealingWorkload {
    fn replacements(&self, workload: usize, now: Timestamp) -> impl Iterator<Item = Replacement> {
        let mut is_one_leaving = self.pods.iter().any(|pod| !pod.is_pending && pod.is_leaving(now));
        self.pods.iter().enumerate().filter_map(move |(index, pod)| {
            let revision = pod.stranded_by(now)?;
            if self.is_exempt || !pod.is_successor_served {
                return None;
            }
            // A pod that has started may be doing work, so those go one at a time.
            if !pod.is_pending && std::mem::replace(&mut is_one_leaving, true) {
                return None;
            }
            Some(Replacement { workload, pod: index, policy: revision.policy.clone() })
        })
    }
}

impl HealingPod {
    /// The revision that the pod is deleted for. One that is to blame comes before any other.
    fn stranded_by(&self, now: Timestamp) -> Option<&WithdrawnRevision> {
        if self.is_ready || !self.has_cause || self.deletion_due.is_some() {
            return None;
        }
        // A successor is made after `since`. So it stays even if it has the revision again, and healing cannot loop.
        let mut withdrawn = self.withdrawn.iter().filter(|it| self.created < it.since && it.since <= now);
        let to_blame = withdrawn.clone().find(|revision| revision.is_to_blame());
        if self.is_pending { to_blame.or_else(|| withdrawn.next()) } else { to_blame }
    }

    fn is_leaving(&self, now: Timestamp) -> bool {
        self.deletion_due.is_some_and(|due| now.duration_since(due) < OVERDUE)
    }
}

impl WithdrawnRevision {
    fn is_to_blame(&self) -> bool {
        self.added_failing_container || self.was_restarted_for || self.was_halted
    }
}
