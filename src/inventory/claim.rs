//! The record of a PersistentVolumeClaim, as evidence about a pod.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Meta;
use super::meta::RawParts;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "RawClaim")]
pub struct Claim {
    pub meta: Meta,
    pub is_bound: bool,
}

type RawClaim = RawParts<IgnoredAny, RawClaimStatus>;

#[derive(Deserialize)]
struct RawClaimStatus {
    phase: Option<String>,
}

impl From<RawClaim> for Claim {
    fn from(raw: RawClaim) -> Self {
        let phase = raw.status.and_then(|status| status.phase);
        Self { meta: raw.metadata.unwrap_or_default().into(), is_bound: phase.as_deref() == Some("Bound") }
    }
}
