//! Reads the counts of replicas, members and the like in a status of any shape.

use serde_json::Value;

use super::status::number;
use super::vocabulary::{is_among, words};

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
    /// There are replicas, and no word on how many are ready. A count of zero is often left out.
    Untold {
        want: i64,
    },
}

/// The object's own replicas, as a Deployment counts them.
pub(super) fn replicas(object: &Value) -> Option<Count> {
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
        (None, _) => (present.is_some() && want > 0).then_some(Count::Untold { want }),
    }
}

/// A field such as `readyMembers` beside `members`, or one that holds `2/3`.
pub(super) fn in_field(holder: &Value, field: &str) -> Option<Count> {
    if let Some((have, want)) = holder[field].as_str().and_then(|text| text.split_once('/')) {
        let counts_the_ready = words(field).iter().any(|word| is_among(word, "ready replicas"));
        return counts_the_ready.then_some(Count::Ready { have: have.parse().ok()?, want: want.parse().ok()? });
    }
    let noun = field.strip_prefix("ready")?;
    let totals = [format!("desired{noun}"), format!("total{noun}"), noun.to_lowercase()];
    Some(Count::Ready { have: holder[field].as_i64()?, want: totals.iter().find_map(|total| holder[total].as_i64())? })
}
