//! Reads a status of any shape: its conditions, and whether it is about the current spec.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use crate::pod::{entries, is_blank, items, text};

/// The lists whose entries have conditions of their own, as in the Gateway API, OpenShift's routes and the
/// Prometheus operator's monitors.
const PARTS: [&str; 6] = ["parents", "listeners", "ancestors", "gateways", "ingress", "bindings"];

#[derive(Clone, Copy)]
pub(in crate::readiness) struct StatusCondition<'a> {
    pub r#type: &'a str,
    pub fields: &'a Value,
}

impl<'a> StatusCondition<'a> {
    pub fn status(&self) -> &'a str {
        match self.fields.get("status").unwrap_or(&self.fields["state"]) {
            Value::Bool(true) => "True",
            Value::Bool(false) => "False",
            status => text(status),
        }
    }

    pub fn holds(&self) -> bool {
        self.status().eq_ignore_ascii_case("True")
    }

    /// Some controllers list only the conditions that hold, with no status.
    pub fn is_bare(&self) -> bool {
        ["status", "state"].iter().all(|field| self.fields.get(field).is_none())
    }

    pub fn reason(&self) -> &'a str {
        text(&self.fields["reason"])
    }

    pub fn message(&self) -> &'a str {
        text(&self.fields["message"])
    }

    pub fn time(&self) -> &'a str {
        text(&self.fields["lastTransitionTime"])
    }
}

/// A status's conditions, in their order. Where a controller keeps a history, only the newest of each type counts.
pub(in crate::readiness) fn conditions(holder: &Value) -> Vec<StatusCondition<'_>> {
    let listed =
        items(&holder["conditions"]).iter().map(|fields| StatusCondition { r#type: text(&fields["type"]), fields });
    let keyed = entries(&holder["conditions"]).map(|(key, fields)| StatusCondition { r#type: key, fields });
    let oldest_first = listed.chain(keyed).enumerate().sorted_by_key(|(_, condition)| condition.time());
    let newest = BTreeMap::from_iter(oldest_first.map(|(position, it)| (it.r#type, (position, it))));
    newest.into_values().sorted_by_key(|(position, _)| *position).map(|(_, condition)| condition).collect()
}

/// The status's own, then those of each parent or listener.
pub(super) fn all_conditions(status: &Value) -> impl Iterator<Item = StatusCondition<'_>> {
    conditions(status).into_iter().chain(conditions_of_parts(status))
}

pub(super) fn conditions_of_parts(status: &Value) -> impl Iterator<Item = StatusCondition<'_>> {
    PARTS.iter().flat_map(|list| items(&status[list])).flat_map(conditions)
}

/// Whether a route's parent is listed, and has not answered yet.
pub(super) fn has_a_silent_parent(status: &Value) -> bool {
    let mut parents = ["parents", "ancestors"].iter().flat_map(|list| items(&status[list]));
    parents.any(|it| it["controllerName"].is_string() && is_blank(&it["conditions"]))
}

pub(super) fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// Whether a status or a condition was written for an earlier generation of the object.
pub(in crate::readiness) fn is_behind(holder: &Value, object: &Value) -> bool {
    number(&holder["observedGeneration"])
        .zip(object["metadata"]["generation"].as_i64())
        .is_some_and(|(seen, now)| seen < now)
}
