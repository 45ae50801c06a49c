//! A policy's `spec.rollout` and `status.rollout`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stored::StoredSpec;

pub const EVERY_WORKLOAD: i32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rollout {
    /// The share of workloads whose new pods get this spec. The rest get the settled one. 0 is an audit.
    #[schemars(range(min = 0, max = 100))]
    pub percent: i32,
    /// Restart the outdated workloads of that share, and take the edit back if one breaks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restart: Option<Pace>,
}

impl Default for Rollout {
    fn default() -> Self {
        Self { percent: EVERY_WORKLOAD, restart: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Pace {
    /// How many workloads restart at a time.
    #[schemars(range(min = 1))]
    pub max_concurrent: i32,
    /// How long a restarted workload may have a cause before the rollout halts.
    #[schemars(range(min = 1))]
    pub patience_seconds: i32,
}

impl Default for Pace {
    fn default() -> Self {
        Self { max_concurrent: 1, patience_seconds: 60 }
    }
}

/// All that a new leader needs to go on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RolloutStatus {
    /// The last spec that reached every workload.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "super::embedded::opaque_object")]
    pub settled_spec: Option<StoredSpec>,
    /// That spec's revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settled_revision: Option<String>,
    /// Deployments, StatefulSets and DaemonSets whose pods all have the new spec.
    pub updated: i32,
    /// Those that it would change, and has not yet.
    pub pending: i32,
    /// Those that are not restarted for it.
    pub left: i32,
    /// The revision, and a hash of the scope and the annotation podtailor.dev/retry. A change of it ends a halt.
    pub attempt: String,
    /// Set once this attempt has no restart left to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<RolloutEnding>,
    /// Why the rollout has halted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halt: Option<String>,
    /// The restarts of this attempt, each recorded before it is made.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restarts: Vec<Restart>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RolloutEnding {
    Done,
    Untried,
}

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
    /// When this step began.
    pub since: Time,
    /// Since when it has been Ready.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ready_since: Option<Time>,
    /// Since when it has had a cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause_since: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RestartStep {
    Restarting,
    Restarted,
    Restoring,
    Restored,
    Interrupted,
}

impl Restart {
    pub fn is_under_way(&self) -> bool {
        !matches!(self.step, RestartStep::Restarted | RestartStep::Restored)
    }
}
