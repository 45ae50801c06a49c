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

fn sign(weight: Weight, message: &str) -> Sign {
    let reason = if weight == Weight::Well { "Ready" } else { "RollingOut" };
    Sign { role: SignRole::WhileRunning, ..Sign::new(weight, reason, message) }
}

fn ready(have: i64, want: i64) -> Sign {
    sign(if have < want { Weight::Work } else { Weight::Well }, &format!("{have}/{want} ready"))
}

pub(super) fn is_of_ready_replicas(field: &str) -> bool {
    READY.contains(&field)
}

/// The object's own replicas, as a Deployment counts them. A kind that never counts the ready ones is not short of
/// them.
pub(super) fn replicas(object: &Value, counts_ready_replicas: bool) -> Option<Sign> {
    let status = &object["status"];
    let least = |fields: &[&str]| fields.iter().filter_map(|field| number(&status[field])).min();
    let want = WANTED.iter().find_map(|pointer| number(object.pointer(pointer)?))?;
    let present = number(&status["replicas"]);
    let missing = least(&["unavailableReplicas", "numberUnavailable"]).unwrap_or_default();
    match (least(&READY), least(&UPDATED)) {
        (Some(have), _) if have < want => Some(ready(have, want)),
        _ if missing > 0 => Some(ready(want.saturating_sub(missing).max(0), want.max(missing))),
        (_, Some(updated)) if updated < want.max(present.unwrap_or_default()) => {
            Some(sign(Weight::Work, &format!("{updated}/{want} updated")))
        }
        (Some(have), _) => Some(ready(have, want)),
        (None, _) if !counts_ready_replicas || present.is_none() => None,
        (None, _) if want == 0 => Some(ready(0, want)),
        // The kind counts its ready replicas, and this status has no such count. One of zero is often left out.
        (None, _) => Some(sign(Weight::Doubt, &format!("0/{want} ready"))),
    }
}

/// A field such as `readyMembers` beside `members`, or one that holds `2/3`.
pub(super) fn in_field(holder: &Value, field: &str) -> Option<Sign> {
    if let Some((have, want)) = holder[field].as_str().and_then(|text| text.split_once('/')) {
        let counts_the_ready = has_any(&words(field), "ready replicas");
        return if counts_the_ready { Some(ready(have.parse().ok()?, want.parse().ok()?)) } else { None };
    }
    let noun = field.strip_prefix("ready")?;
    let totals = [format!("desired{noun}"), format!("total{noun}"), noun.to_lowercase()];
    Some(ready(holder[field].as_i64()?, totals.iter().find_map(|total| holder[total].as_i64())?))
}
