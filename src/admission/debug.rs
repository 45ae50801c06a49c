//! Gives policies to the ephemeral containers that are being added to a running pod.

use std::collections::HashSet;

use serde_json::Value;

use super::tailor::tailor_whole;
use super::validity::Effort;
use super::{NamespaceFacts, Tailored};
use crate::api::labels;
use crate::pod::{ContainerList, EPHEMERAL, items, name_of};
use crate::policy::AcceptedPolicy;

/// Those of `pod` that are not among `existing`. They are merged as the only containers of a copy of the pod, so that
/// the same rules judge them, and nothing else is taken from that copy.
pub fn tailor_debug_containers(
    pod: &Value,
    existing: &HashSet<String>,
    policies: &[&AcceptedPolicy],
    facts: NamespaceFacts<'_>,
    effort: &mut Effort,
) -> Tailored {
    let is_new = |container: &Value| !existing.contains(name_of(container));
    let (mut copy, plain) = (pod.clone(), ContainerList::PLAIN.field);
    if let Some(Value::Object(spec)) = copy.get_mut("spec") {
        spec.retain(|field, _| ![EPHEMERAL, ContainerList::INIT.field, "resources"].contains(&field.as_str()));
        spec.insert(plain.into(), items(&pod["spec"][EPHEMERAL]).iter().filter(|it| is_new(it)).cloned().collect());
    }
    if let Some(Value::Object(annotations)) = copy.pointer_mut("/metadata/annotations") {
        annotations.remove(labels::APPLIED);
    }
    // No operator compares a debug container's image. Without their API group, owners do not protect it.
    let owners = copy.pointer_mut("/metadata/ownerReferences").and_then(Value::as_array_mut).into_iter().flatten();
    owners.filter_map(Value::as_object_mut).for_each(|owner| _ = owner.remove("apiVersion"));
    let effects = Vec::from_iter(policies.iter().filter_map(|policy| Some((*policy, policy.debug_effect()?))));
    // A debug container has no resources, so neither LimitRanges nor quotas concern it.
    let facts =
        NamespaceFacts { limit_ranges: &[], quotas: &[], runtime_classes: &[], default_priority_class: None, ..facts };
    let Tailored { pod: merged, mut notes, warnings, refusal } = tailor_whole(&copy, &effects, facts, effort);
    let mut pod = pod.clone();
    let containers = pod.get_mut("spec").and_then(|spec| spec.get_mut(EPHEMERAL)?.as_array_mut()).into_iter().flatten();
    containers
        .filter(|it| is_new(it))
        .zip(items(&merged["spec"][plain]))
        .for_each(|(own, merged)| own.clone_from(merged));
    notes.retain(|note| note.path.in_container().is_some());
    let warnings = warnings.iter().map(|warning| warning.replacen("spec.containers[", "spec.ephemeralContainers[", 1));
    Tailored { pod, notes, warnings: warnings.collect(), refusal }
}
