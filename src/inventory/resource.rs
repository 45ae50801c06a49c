//! The record of an Environment or a PodDefaults, as a client of the operator sees it.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::meta::{RawConditions, RawParts};
use super::{Condition, Meta, PackedLabels};
use crate::api::conditions::{READY, STALLED, SUSPENDED};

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
    #[serde(default)]
    conditions: RawConditions,
}

impl From<RawResource> for Resource {
    fn from(raw: RawResource) -> Self {
        let metadata = raw.metadata.unwrap_or_default();
        let status = raw.status.unwrap_or_default();
        let generation = metadata.generation.unwrap_or_default();
        let current = |r#type, holds| {
            let condition = status.conditions.find(r#type, holds)?;
            let observed = condition.observed_generation.or(status.observed_generation).unwrap_or_default();
            (observed >= generation).then(|| condition.record())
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
