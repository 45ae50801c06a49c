//! Whether a status is about an earlier spec than the object has.

use serde_json::Value;

use super::status::is_behind;
use super::{conventions, table};
use crate::pod::text;

/// Whether the status as a whole is behind: by its `observedGeneration`, or by a second one that the table names.
pub(in crate::readiness) fn is_unobserved(object: &Value) -> bool {
    let group = text(&object["apiVersion"]).split_once('/').map_or("", |(group, _)| group);
    is_behind(&object["status"], object)
        || table::row(group, text(&object["kind"])).is_some_and(|row| row.misses_second_generation(object))
}

/// Whether the status as a whole is behind, or the condition that decides is. Controllers leave their other conditions
/// as they are for as long as nothing about them changes.
pub(in crate::readiness) fn is_stale(object: &Value) -> bool {
    is_unobserved(object) || conventions::has_a_stale_condition(text(&object["kind"]), object)
}
