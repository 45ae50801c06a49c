//! A policy's `spec.rollout` and `status.rollout`.

use std::ops::Not;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::copies::TrackedContent;
use super::stored::StoredSpec;
use super::{Kind, Selector};

pub const EVERY_WORKLOAD: i32 = 100;
const DEFAULT_SOAK_SECONDS: i32 = 60;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Rollout {
    /// The share of workloads whose new pods get this spec. The rest get the settled one. 0 is an audit.
    #[schemars(range(min = 0, max = 100))]
    pub percent: i32,
    /// Narrows the share to these namespaces. The spec cannot settle while this leaves out a namespace of its scope.
    pub namespace_selector: Option<Selector>,
    /// Restart the outdated workloads of that share, and take the edit back if one breaks.
    pub restart: Option<Pace>,
}

impl Default for Rollout {
    fn default() -> Self {
        Self { percent: EVERY_WORKLOAD, namespace_selector: None, restart: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Pace {
    /// How many workloads restart at a time.
    #[schemars(range(min = 1))]
    pub max_concurrent: i32,
    /// How long a pod that has the edit may have a cause before the rollout halts.
    #[schemars(range(min = 1))]
    pub patience_seconds: i32,
    /// How long a workload's pods must run the edit, Ready and with no container restart, to prove it. 60 if left out.
    // The CRD has no default for it, since a replica of an earlier release refuses a stored spec that has the field.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0))]
    pub soak_seconds: Option<i32>,
}

impl Pace {
    pub fn soak(self) -> i32 {
        self.soak_seconds.unwrap_or(DEFAULT_SOAK_SECONDS)
    }
}

impl Default for Pace {
    fn default() -> Self {
        Self { max_concurrent: 1, patience_seconds: 60, soak_seconds: None }
    }
}

/// What the pods cannot show, and a new leader needs to go on.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RolloutStatus {
    /// The last spec that reached every workload.
    #[schemars(schema_with = "super::embedded::opaque_object")]
    pub settled_spec: Option<StoredSpec>,
    /// That spec's revision.
    pub settled_revision: Option<String>,
    /// The content that its tracked copies had then.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settled_copies: Vec<TrackedContent>,
    /// Deployments, StatefulSets and DaemonSets whose pods all have the new spec.
    pub updated: i32,
    /// Those that it would change, and has not yet.
    pub pending: i32,
    /// Those that are passed over, and the other controllers whose pods lack it.
    pub left: i32,
    /// Up to ten of those.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passed_over: Vec<PassedOver>,
    /// While this is set, only that workload's new pods get the edit.
    pub canary: Option<Canary>,
    /// The first workload that ran the edit for soakSeconds.
    pub proved_by: Option<String>,
    /// The revision, and a hash of the scope and the annotation podtailor.dev/retry. A change of it ends a halt.
    pub attempt: String,
    /// Set once this attempt has no restart left to do.
    pub ending: Option<RolloutEnding>,
    /// Why the rollout has halted.
    pub halt: Option<String>,
    /// The restarts of this attempt, each recorded before it is made.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restarts: Vec<Restart>,
    /// Up to ten workloads that were not restarted, and have a cause that counts against the edit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<FailingWorkload>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Canary {
    /// Its kind, namespace and name. It is absent until one is chosen, and until then no new pod gets the edit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FailingWorkload {
    /// Its kind, namespace and name.
    pub workload: String,
    /// Since when it has had the cause.
    pub cause_since: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PassedOver {
    /// Its kind, namespace and name.
    pub workload: String,
    /// Why it is not restarted, or not waited for.
    pub reason: PassReason,
}

// The manual explains each reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PassReason {
    Exempt,
    Paused,
    OnDelete,
    OtherController,
    NoReplicas,
    Partition,
    LostNode,
    DisruptionBudget,
    NotReady,
    Unchanged,
    Undone,
    NoRoom,
    Deadline,
    Outdated,
}

/// How the status names a workload, as in `Deployment shop/web`.
pub fn workload_label(kind: Kind, namespace: &str, name: &str) -> String {
    format!("{kind} {namespace}/{name}")
}

/// The kind, the namespace and the name in a [`workload_label`].
pub fn parts_of_label(label: &str) -> Option<(&str, &str, &str)> {
    let (kind, key) = label.split_once(' ')?;
    key.split_once('/').map(|(namespace, name)| (kind, namespace, name))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RolloutEnding {
    Done,
    Untried,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Restart {
    /// Its kind, namespace and name.
    pub workload: String,
    /// Its UID.
    pub uid: String,
    /// Restarting and Restarted are for the new spec, and Restoring and Restored for the settled one. Interrupted was
    /// under way when the attempt changed.
    pub step: RestartStep,
    /// The workload's generation before this step.
    pub generation: i64,
    /// When this step began, or when the workload proved the edit.
    pub since: Time,
    /// Since when it has been Ready with the pods that this step is for.
    pub ready_since: Option<Time>,
    /// Since when it has had a cause that counts against the edit.
    pub cause_since: Option<Time>,
    /// Since when a quota or the nodes have had no room for its new pod.
    pub no_room_since: Option<Time>,
    /// A hash of its pod template without the mark, which shows whether its owner has changed that since.
    pub template: Option<String>,
    /// The annotation podtailor.dev/restarted before this step. Putting it back undoes the restart.
    pub earlier_mark: Option<String>,
    /// How long its earlier pods needed to become Ready.
    pub startup_seconds: Option<i32>,
    /// The furthest that its new pods have come.
    pub progress: Option<RestartProgress>,
    /// Whether something other than the edit has held it up since that progress.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub hindered: bool,
    /// Whether a pod of this restart has crashed with the edit, and the workload has not been steady since.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub crashed: bool,
    /// Whether it has run the edit for soakSeconds.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub proved: bool,
    /// Why the rollout has stopped waiting for it.
    pub passed_over: Option<PassReason>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestartProgress {
    /// The most new pods that have been Ready at once.
    pub ready_pods: i32,
    /// When that number was reached.
    pub time: Time,
}

// A replica of an earlier release cannot read a status that has another step, so what is new goes into `Restart`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RestartStep {
    Restarting,
    Restarted,
    Restoring,
    Restored,
    Interrupted,
}

impl Restart {
    /// Whether its owner's next move must not hide what the edit did: a cause counts against it, or a pod has crashed.
    pub fn is_failing(&self) -> bool {
        self.cause_since.is_some() || self.crashed
    }

    /// Whether its pods are being replaced, so that it takes one of the `maxConcurrent` turns.
    pub fn is_under_way(&self) -> bool {
        self.passed_over.is_none() && !matches!(self.step, RestartStep::Restarted | RestartStep::Restored)
    }

    /// Whether it was made to give the workload this attempt's edit.
    pub fn is_for_the_edit(&self) -> bool {
        matches!(self.step, RestartStep::Restarting | RestartStep::Restarted)
    }

    pub fn awaits_proof(&self) -> bool {
        self.is_for_the_edit() && !self.proved && self.passed_over.is_none()
    }

    /// What its deadline counts from.
    pub fn last_progress(&self) -> &Time {
        self.progress.as_ref().map_or(&self.since, |progress| &progress.time)
    }

    /// The edit that it was for has been replaced, or the workload has left the share. It keeps its turn until it is
    /// healthy, so that a run of edits cannot break more workloads than one edit can.
    pub fn interrupt(&mut self) {
        // One that broke after its restart is waited for from then.
        let is_under_way = self.is_under_way();
        if let Some(broke) = self.cause_since.take().filter(|_| !is_under_way) {
            (self.since, self.progress) = (broke, None);
        }
        self.step = RestartStep::Interrupted;
        (self.proved, self.passed_over, self.no_room_since) = (false, None, None);
    }
}
