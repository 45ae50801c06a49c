//! What the planner knows of a workload and its pods.

use super::TemplateFacts;
use crate::api::Kind;
use crate::api::rollout::{PassReason, Restart, workload_label};
use crate::inventory::{Key, Timestamp};
use crate::readiness::Cause;

/// A Deployment, StatefulSet or DaemonSet that the edit or the settled spec concerns.
#[derive(Clone, Debug)]
pub struct RolloutWorkload {
    pub kind: Kind,
    pub key: Key,
    pub uid: String,
    pub generation: i64,
    /// Whether its controller has seen that generation.
    pub is_observed: bool,
    pub is_ready: bool,
    /// What holds it up, whoever is to blame.
    pub cause: Option<Cause>,
    /// Whether that cause is that a quota or the nodes have no room for a pod.
    pub lacks_room: bool,
    /// A cause in a pod that has the edit, or the refusal of a new pod.
    pub symptom: Option<Symptom>,
    pub deadline_seconds: i32,
    pub risk: RestartRisk,
    pub is_in_share: bool,
    /// Why it cannot be restarted, whatever its health.
    pub obstacle: Option<PassReason>,
    /// The disruption budgets that its restart would draw on.
    pub budgets: Vec<String>,
    /// How many pods it wants, less those that a partition holds back.
    pub wanted_pods: usize,
    /// Those that have neither ended nor are being deleted.
    pub pods: Vec<RolloutPod>,
    /// None until its template has been fetched.
    pub template: Option<TemplateFacts>,
    /// What other policies have recorded of it.
    pub other_restarts: Vec<Restart>,
}

/// What a restart with a bad edit costs. The least comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RestartRisk {
    /// A Deployment that keeps each pod until its successor is Ready.
    Surges,
    DaemonSet,
    TakesPodsDown,
}

#[derive(Clone, Debug)]
pub struct RolloutPod {
    pub version: PodVersion,
    /// Whether it differs from a new pod in what it has of this policy.
    pub is_outdated: bool,
    /// Whether a StatefulSet's partition holds it back.
    pub is_held: bool,
    pub has_current_template: bool,
    /// Since when it has been Ready with no container restart. None if it is not Ready.
    pub steady_since: Option<Timestamp>,
    /// Whether it is not Ready, and a container has exited with an error. That comes seconds before it has a cause.
    pub has_crashed: bool,
    /// How long it took from its containers' start to being Ready.
    pub startup_seconds: i32,
}

/// What a pod has of the policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodVersion {
    /// What the edit would give it. That is nothing, if the edit takes the pod out of the scope.
    Edit,
    Settled,
    Nothing,
    /// A revision whose spec is not known any more.
    Earlier,
}

#[derive(Clone, Debug)]
pub struct Symptom {
    pub cause: Cause,
    pub message: String,
    pub origin: SymptomOrigin,
    /// If the fault is a failing probe, when its container started. That pod may be an old one that the rollout waits for.
    pub probed_since: Option<Timestamp>,
}

/// Whose part of the pod a cause lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymptomOrigin {
    ThisEdit,
    /// The edit of another policy, which will halt for it.
    AnotherEdit,
    Unknown,
}

impl RolloutWorkload {
    pub fn label(&self) -> String {
        workload_label(self.kind, &self.key.namespace, &self.key.name)
    }

    fn replaceable_pods(&self) -> impl Iterator<Item = &RolloutPod> {
        self.pods.iter().filter(|pod| !pod.is_held)
    }

    pub fn lacks_edit(&self) -> bool {
        self.pods.iter().any(|pod| pod.version != PodVersion::Edit)
    }

    pub(super) fn has_a_pod_with_edit(&self) -> bool {
        self.pods.iter().any(|pod| pod.version == PodVersion::Edit)
    }

    pub(super) fn has_an_unready_pod_with_edit(&self) -> bool {
        self.pods.iter().any(|pod| pod.version == PodVersion::Edit && pod.steady_since.is_none())
    }

    pub(super) fn has_a_crashed_pod_with_edit(&self) -> bool {
        self.pods.iter().any(|pod| pod.version == PodVersion::Edit && pod.has_current_template && pod.has_crashed)
    }

    /// Whether its controller is yet to make a pod, as in the middle of a `Recreate` rollout.
    pub(super) fn awaits_a_pod(&self) -> bool {
        !self.is_observed || self.replaceable_pods().count() < self.wanted_pods && self.cause.is_none()
    }

    pub(super) fn is_outdated(&self) -> bool {
        self.replaceable_pods().any(|pod| pod.is_outdated)
    }

    pub(super) fn is_refused(&self) -> bool {
        self.cause.is_some_and(is_refusal)
    }

    /// Whether its owner has asked that no restart be made, or has made one pointless.
    pub(super) fn is_off_limits(&self) -> bool {
        self.obstacle.is_some_and(|obstacle| !matches!(obstacle, PassReason::DisruptionBudget | PassReason::LostNode))
    }

    /// Since when it has *taken* the edit: it wants a pod, and all of its pods have the edit and are Ready.
    pub(super) fn taken_since(&self) -> Option<Timestamp> {
        if self.wanted_pods == 0 || self.replaceable_pods().count() < self.wanted_pods || self.cause.is_some() {
            return None;
        }
        self.replaceable_pods().try_fold(Timestamp::MIN, |latest, pod| {
            (pod.version == PodVersion::Edit).then_some(latest.max(pod.steady_since?))
        })
    }

    /// Whether a restart with the edit would change a pod. None until its template is known.
    pub(super) fn would_change(&self) -> Option<bool> {
        let effect = self.template.as_ref()?;
        let changes = |version| match version {
            PodVersion::Edit => false,
            PodVersion::Settled => effect.differs_from_settled,
            PodVersion::Nothing => effect.differs_from_nothing,
            PodVersion::Earlier => true,
        };
        Some(
            self.replaceable_pods().any(|pod| changes(pod.version))
                || self.pods.is_empty() && changes(PodVersion::Settled),
        )
    }

    /// Only a workload that the edit changes, with nothing newly skipped, says anything about the edit by running.
    pub(super) fn can_prove(&self) -> bool {
        self.template.as_ref().is_some_and(|effect| effect.differs_from_settled && !effect.skips_more)
    }

    pub(super) fn ready_new_pods(&self) -> i32 {
        let ready = self.replaceable_pods().filter(|pod| pod.has_current_template && pod.steady_since.is_some());
        i32::try_from(ready.count()).unwrap_or(i32::MAX)
    }

    /// Whether a pod of its current template is Ready without the edit, which shows that the template is sound.
    pub(super) fn is_sound_without_edit(&self) -> bool {
        self.replaceable_pods()
            .any(|pod| pod.has_current_template && pod.steady_since.is_some() && pod.version != PodVersion::Edit)
    }

    /// Whether it has replaced all of its pods, and one still lacks the edit, as after a failed call to the webhook.
    pub(super) fn has_rolled_without_edit(&self) -> bool {
        self.is_ready && self.replaceable_pods().all(|pod| pod.has_current_template) && self.is_sound_without_edit()
    }

    /// How long its pods needed to become Ready. A pod that took longer than the deadline has in fact recovered from a
    /// later lapse, and says nothing.
    pub(super) fn startup_seconds(&self) -> Option<i32> {
        let times = self.pods.iter().map(|pod| pod.startup_seconds);
        times.filter(|seconds| (1..=self.deadline_seconds).contains(seconds)).max()
    }

    /// Whether it has run nothing but the template of that restart since. The mark takes one change, and shipping another
    /// template and taking it back would take two more.
    pub(super) fn had_no_other_template(&self, restart: &Restart) -> bool {
        self.has_template_of(restart) && self.generation <= restart.generation + 2
    }

    /// Whether its owner has left the pod template as it was at that restart.
    pub(super) fn has_template_of(&self, restart: &Restart) -> bool {
        match &restart.template {
            Some(hash) => self.template.as_ref().is_some_and(|template| template.hash == *hash),
            // An earlier release recorded no hash, and the restart itself makes one generation.
            None => self.generation <= restart.generation + 1,
        }
    }
}

/// Whether the cause is that the API server will not create a pod.
pub(super) fn is_refusal(cause: Cause) -> bool {
    matches!(cause, Cause::InvalidPod | Cause::FailedCreate)
}
