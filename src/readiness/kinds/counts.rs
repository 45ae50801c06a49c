//! Reads the counts of replicas, members and the like in a status of any shape.

use serde_json::Value;

use super::sign::{Sign, SignRole, Weight};
use super::status::number;
use super::vocabulary::{has_any, words};

const READY: [&str; 9] = [
    "readyReplicas",
    "availableReplicas",
    "updatedReadyReplicas",
    "numberReady",
    "numberAvailable",
    "availableNodes",
    "currentHealthy",
    "readyInstances",
    "readyNodes",
];
const UPDATED: [&str; 4] = ["updatedReplicas", "updatedReadyReplicas", "upToDateReplicas", "updatedNumberScheduled"];
const WANTED: [&str; 8] = [
    "/status/desiredReplicas",
    "/status/desiredNumberScheduled",
    "/status/expectedNodes",
    "/status/expectedMachines",
    "/spec/replicas",
    "/spec/instances",
    "/status/replicas",
    "/status/instances",
];

pub(super) enum Count {
    Ready {
        have: i64,
        want: i64,
    },
    Outdated {
        updated: i64,
        want: i64,
    },
    /// The kind counts its ready replicas, and this status has no such count. One of zero is often left out.
    Untold {
        want: i64,
    },
}

impl From<Count> for Sign {
    fn from(count: Count) -> Self {
        let (weight, message) = match count {
            Count::Ready { have, want } => {
                (if have < want { Weight::Work } else { Weight::Well }, format!("{have}/{want} ready"))
            }
            Count::Outdated { updated, want } => (Weight::Work, format!("{updated}/{want} updated")),
            Count::Untold { want } => (Weight::Doubt, format!("0/{want} ready")),
        };
        let reason = if weight == Weight::Well { "Ready" } else { "RollingOut" };
        Self { role: SignRole::WhileRunning, ..Self::new(weight, reason, &message) }
    }
}

pub(super) fn is_of_ready_replicas(field: &str) -> bool {
    READY.contains(&field)
}

/// The object's own replicas, as a Deployment counts them. A kind that never counts the ready ones is not short of
/// them.
pub(super) fn replicas(object: &Value, counts_ready_replicas: bool) -> Option<Count> {
    let status = &object["status"];
    let least = |fields: &[&str]| fields.iter().filter_map(|field| number(&status[field])).min();
    let want = WANTED.iter().find_map(|pointer| number(object.pointer(pointer)?))?;
    let present = number(&status["replicas"]);
    let missing = least(&["unavailableReplicas", "numberUnavailable"]).unwrap_or_default();
    match (least(&READY), least(&UPDATED)) {
        (Some(have), _) if have < want => Some(Count::Ready { have, want }),
        _ if missing > 0 => Some(Count::Ready { have: want.saturating_sub(missing).max(0), want: want.max(missing) }),
        (_, Some(updated)) if updated < want.max(present.unwrap_or_default()) => {
            Some(Count::Outdated { updated, want })
        }
        (Some(have), _) => Some(Count::Ready { have, want }),
        (None, _) if !counts_ready_replicas || present.is_none() => None,
        (None, _) if want == 0 => Some(Count::Ready { have: 0, want }),
        (None, _) => Some(Count::Untold { want }),
    }
}

/// A field such as `readyMembers` beside `members`, or one that holds `2/3`.
pub(super) fn in_field(holder: &Value, field: &str) -> Option<Count> {
    if let Some((have, want)) = holder[field].as_str().and_then(|text| text.split_once('/')) {
        let counts_the_ready = has_any(&words(field), "ready replicas");
        return counts_the_ready.then_some(Count::Ready { have: have.parse().ok()?, want: want.parse().ok()? });
    }
    let noun = field.strip_prefix("ready")?;
    let totals = [format!("desired{noun}"), format!("total{noun}"), noun.to_lowercase()];
    Some(Count::Ready { have: holder[field].as_i64()?, want: totals.iter().find_map(|total| holder[total].as_i64())? })
}
