//! Managed clusters (AKS, GKE) add rules to every webhook's `namespaceSelector`. Taking them out would start a fight,
//! so additions stay as long as all of podtailor's own rules still hold.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::selector::{Operator, Requirement};
use crate::api::{Selector, names};
use crate::inventory::is_pod_entry;
use crate::pod::{items, name_of, text};

/// An annotation with a hash of each rule that podtailor wrote, entry by entry. It tells an addition from a rule that
/// an earlier version of the configuration had.
pub const OWN_RULES: &str = "podtailor.dev/namespace-rules";

pub fn own_rules(selectors: &[Selector]) -> String {
    let of_entry = |selector: &Selector| Vec::from_iter(selector.requirements().map(|rule| hash(&rule))).join(",");
    Vec::from_iter(selectors.iter().map(of_entry)).join(";")
}

fn hash(rule: &Requirement) -> String {
    names::short_hash(rule.to_string(), 8)
}

/// Gives the entries of `wanted` what others added to their `namespaceSelector` in `live`.
pub fn keep_narrowing_additions(wanted: &mut Value, live: &Value) {
    let written = text(&live["metadata"]["annotations"][OWN_RULES]);
    let rules_changed = wanted["metadata"]["annotations"][OWN_RULES] != written;
    let read = |entry: &Value| Selector::deserialize(&entry["namespaceSelector"]).ok();
    let live_entries = items(&live["webhooks"]).iter().filter(|entry| is_pod_entry(entry)).zip(written.split(';'));
    let added = BTreeSet::from_iter(
        live_entries.filter_map(|(entry, written)| Some(additions(&read(entry)?, written))).flatten(),
    );
    for entry in wanted["webhooks"].as_array_mut().into_iter().flatten() {
        let Some(mut ours) = read(entry) else { continue };
        let live = items(&live["webhooks"]).iter().find(|live| name_of(live) == name_of(entry)).unwrap_or(&Value::Null);
        if rules_changed && is_pod_entry(entry) {
            ours.match_expressions.extend(added.iter().cloned());
            entry["namespaceSelector"] = json!(ours);
        } else if read(live).is_some_and(|theirs| {
            ours.requirements().all(|rule| theirs.requirements().any(|live| implies(&live, &rule)))
        }) {
            entry["namespaceSelector"] = live["namespaceSelector"].clone();
        }
    }
}

/// The rules that others added. There are none if a rule that podtailor wrote is gone, since
/// what stands in its place is an edit.
fn additions(live: &Selector, written: &str) -> Vec<Requirement> {
    let written: Vec<&str> = written.split(',').collect();
    let (ours, others): (Vec<_>, Vec<_>) = live.requirements().partition(|rule| written.contains(&hash(rule).as_str()));
    if ours.len() >= written.len() { others } else { Vec::new() }
}

/// Whether the live rule is at least as strict as the wanted one: a `NotIn` may have gained values.
fn implies(live: &Requirement, wanted: &Requirement) -> bool {
    let both_exclude = live.key == wanted.key && [live.operator, wanted.operator] == [Operator::NotIn; 2];
    live == wanted || both_exclude && wanted.values.iter().all(|value| live.values.contains(value))
}
