//! The record of an Environment or a PodDefaults, as a client of the operator sees it.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::meta::{RawConditions, RawParts, name};
use super::{Condition, Meta, PackedLabels};
use crate::api::conditions::{READY, STALLED, SUSPENDED};
use crate::api::poddefaults::{ROLLOUT_HALTED, WAITING_FOR_DEPENDENCIES};

/// The reasons that are out of date once `podtailor.dev/retry` has a value which the operator has not seen.
const ENDED_BY_A_RETRY: [&str; 2] = [ROLLOUT_HALTED, WAITING_FOR_DEPENDENCIES];

/// The record holds only the conditions that were written for the resource's current generation.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "RawResource")]
pub struct Resource {
    pub meta: Meta,
    pub labels: PackedLabels,
    pub ready: Option<Box<Condition>>,
    pub not_ready: Option<Box<Condition>>,
    pub stalled: Option<Box<Condition>>,
    pub suspended: Option<Box<Condition>>,
}

type RawResource = RawParts<IgnoredAny, RawResourceStatus>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawResourceStatus {
    observed_generation: Option<i64>,
    #[serde(default, deserialize_with = "name")]
    observed_retry: Option<Box<str>>,
    #[serde(default)]
    conditions: RawConditions,
}

impl From<RawResource> for Resource {
    fn from(raw: RawResource) -> Self {
        let mut metadata = raw.metadata.unwrap_or_default();
        let status = raw.status.unwrap_or_default();
        let generation = metadata.generation.unwrap_or_default();
        let is_retried = metadata.take_annotations().retry.is_some_and(|retry| Some(retry) != status.observed_retry);
        let current = |r#type, holds| {
            let condition = status.conditions.find(r#type, holds)?;
            let observed = condition.observed_generation.or(status.observed_generation).unwrap_or_default();
            let is_lifted = is_retried && condition.reason.as_deref().is_some_and(|it| ENDED_BY_A_RETRY.contains(&it));
            (observed >= generation && !is_lifted).then(|| condition.record())
        };
        Self {
            labels: metadata.labels(),
            meta: metadata.into(),
            ready: current(READY, "True"),
            not_ready: current(READY, "False"),
            stalled: current(STALLED, "True"),
            suspended: current(SUSPENDED, "True"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::json;

    #[test]
    fn halt_from_before_a_retry_is_no_verdict() {
        let is_stalled = |reason: &str, retry: Option<&str>, observed: Option<&str>| {
            let stalled = json!({"type": "Stalled", "status": "True", "reason": reason, "observedGeneration": 1});
            let policy = json!({
                "metadata": {"generation": 1, "annotations": {"podtailor.dev/retry": retry}},
                "status": {"observedRetry": observed, "conditions": [stalled]},
            });
            Resource::deserialize(policy).unwrap().stalled.is_some()
        };
        assert!(is_stalled(ROLLOUT_HALTED, None, None));
        assert!(is_stalled(ROLLOUT_HALTED, Some("1"), Some("1")));
        assert!(!is_stalled(ROLLOUT_HALTED, Some("2"), Some("1")));
        assert!(!is_stalled(WAITING_FOR_DEPENDENCIES, Some("1"), None));
        assert!(is_stalled("InvalidSpec", Some("1"), None));
    }
}
