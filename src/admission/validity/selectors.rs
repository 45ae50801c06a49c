//! Spread constraints and pod affinity terms that take values from the pod's labels.

use std::collections::HashSet;

use serde_json::Value;

use super::Violations;
use super::pod::MergedPod;
use crate::pod::{Identity, PodPath, entries, items, text};

/// Mirrors `validateMatchLabelKeysAndMismatchLabelKeys` in Kubernetes.
/// The API server adds a rule to the selector for each of the `matchLabelKeys` that the pod has, and then refuses a
/// selector that names the key twice. It takes the same term in a template.
pub fn label_key_that_is_selected_twice(pod: &MergedPod<'_>, found: &mut Violations) {
    let mut check = |entry: &Value, identity: Identity, list: &dyn Fn() -> String| {
        let term = entry.get("podAffinityTerm").unwrap_or(entry);
        let selector = &term["labelSelector"];
        let keys = items(&term["matchLabelKeys"]).iter().map(text);
        let rules = items(&selector["matchExpressions"]).iter().map(|rule| text(&rule["key"]));
        let mut selected: HashSet<&str> = entries(&selector["matchLabels"]).map(|(key, _)| key.as_str()).collect();
        selected.extend(rules);
        let twice = Vec::from_iter(keys.filter(|key| !pod.metadata["labels"][key].is_null() && !selected.insert(key)));
        if let Some(key) = twice.first() {
            let labels = twice.iter().map(|key| PodPath::label(key));
            let suspects = [PodPath::spec(&format!("{}[{}]", list(), identity.key(entry)))].into_iter().chain(labels);
            let message = format!("matchLabelKeys would make the labelSelector name the label {key} twice");
            found.clash(Vec::from_iter(suspects), message);
        }
    };
    for constraint in items(&pod.spec["topologySpreadConstraints"]) {
        check(constraint, Identity::Spread, &|| "topologySpreadConstraints".into());
    }
    for kind in ["podAffinity", "podAntiAffinity"] {
        for (list, terms) in entries(&pod.spec["affinity"][kind]) {
            for term in items(terms) {
                check(term, Identity::WholeEntry, &|| format!("affinity.{kind}.{list}"));
            }
        }
    }
}
