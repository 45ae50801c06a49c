//! The record of the operator's Lease, which tells a command whether the operator lives, and how it is installed.

use k8s_openapi::api::coordination::v1;
use k8s_openapi::jiff::SignedDuration;
use serde::Deserialize;

use super::Timestamp;
use crate::api::labels;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "v1::Lease")]
pub struct Lease {
    pub namespace: String,
    /// The operator's `--exclude-namespaces`. The list is also empty if the operator does not publish it.
    pub exclude_namespaces: Vec<String>,
    /// When the Lease was last renewed, by its holder's clock. None while nobody holds it.
    pub renewed: Option<Timestamp>,
    pub duration: SignedDuration,
}

impl From<v1::Lease> for Lease {
    fn from(lease: v1::Lease) -> Self {
        let spec = lease.spec.unwrap_or_default();
        let is_held = spec.holder_identity.is_some_and(|holder| !holder.is_empty());
        let excluded =
            lease.metadata.annotations.unwrap_or_default().remove(labels::EXCLUDE_NAMESPACES).unwrap_or_default();
        Self {
            namespace: lease.metadata.namespace.unwrap_or_default(),
            exclude_namespaces: excluded.split_terminator(',').map(str::to_owned).collect(),
            renewed: if is_held { spec.renew_time.map(|time| time.0) } else { None },
            duration: SignedDuration::from_secs(spec.lease_duration_seconds.unwrap_or_default().into()),
        }
    }
}

impl Lease {
    /// `renewal_seen` is when this process last saw a renewal. It is preferred, because the holder's clock may be
    /// wrong.
    pub fn has_live_holder(&self, renewal_seen: Option<Timestamp>, now: Timestamp) -> bool {
        self.renewed.is_some_and(|renewed| now.duration_since(renewal_seen.unwrap_or(renewed)) < self.duration)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn lease(holder: &str) -> Lease {
        let spec =
            json!({"holderIdentity": holder, "leaseDurationSeconds": 15, "renewTime": "1970-01-01T00:00:00.000000Z"});
        Lease::deserialize(json!({"spec": spec})).unwrap()
    }

    #[test]
    fn holder_lives_for_the_duration_and_a_renewal_that_was_seen_beats_its_clock() {
        let at = |second| Timestamp::from_second(second).unwrap();
        assert!(lease("a").has_live_holder(None, at(14)) && !lease("a").has_live_holder(None, at(15)));
        assert!(lease("a").has_live_holder(Some(at(3600)), at(3614)));
        assert!(!lease("").has_live_holder(Some(at(1)), at(1)));
    }
}
