//! Gives a pod its policies.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::plugins::Plugins;
use super::validity::{self, Effort, Guarded, Surroundings};
use super::{AcceptedPolicy, AppliedPolicies, LimitRange, RuntimeClass, applied, derived, server_defaults};
use crate::api::labels;
use crate::merge::{ContainerList, Detail, Layer, Note, Outcome, edit_field, edit_object, items, name_of, text};

/// Each adds to the pod, so they would end by themselves; but a pod is waiting.
const MOST_CHANCES: usize = 8;
/// Far more than the API server takes. A container's name is repeated in the path of each of its parts.
const LONGEST_NAME: usize = 253;

/// What a pod does not say about itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Circumstances<'a> {
    /// The class that the cluster gives a pod which names none.
    pub default_priority_class: Option<&'a str>,
    /// For a pod template. A pod's owner reference says it.
    pub of_daemon_set: bool,
    /// Those of the pod's namespace.
    pub limit_ranges: &'a [Arc<LimitRange>],
    pub runtime_classes: &'a [Arc<RuntimeClass>],
}

#[derive(Clone, Debug)]
pub struct Tailored {
    /// Without a new record; see [`Tailored::record`].
    pub pod: Value,
    pub notes: Vec<Note>,
    /// One line for each part that was skipped, or that may surprise.
    pub warnings: Vec<String>,
}

/// Merges `policies`, the strongest first, onto a pod or a pod template. The API server need not have filled in its
/// defaults: the result is the same, and holds none that the pod lacked.
pub fn tailor(pod: &Value, policies: &[&AcceptedPolicy], circumstances: Circumstances<'_>) -> Tailored {
    tailor_noting(Detail::Full, pod, policies, circumstances)
}

/// [`tailor`], with only the notes on what was set, skipped or warned of, and no values in them.
pub fn tailor_briefly(pod: &Value, policies: &[&AcceptedPolicy], circumstances: Circumstances<'_>) -> Tailored {
    tailor_noting(Detail::Brief, pod, policies, circumstances)
}

fn tailor_noting(
    detail: Detail,
    pod: &Value,
    policies: &[&AcceptedPolicy],
    circumstances: Circumstances<'_>,
) -> Tailored {
    if ContainerList::all_in(&pod["spec"]).any(|container| name_of(container).len() > LONGEST_NAME) {
        let warning =
            "policies were not applied: a container's name is too long for Kubernetes; use at most 63 characters";
        return Tailored { pod: pod.clone(), notes: Vec::new(), warnings: vec![warning.to_owned()] };
    }
    let late_containers = &late_containers(pod, policies);
    let layers: Vec<Layer<'_>> = policies.iter().map(|policy| Layer { late_containers, ..policy.layer() }).collect();
    let surroundings = &Surroundings {
        has_node: circumstances.of_daemon_set || has_node(pod),
        plugins: Plugins::new(circumstances.limit_ranges, circumstances.runtime_classes),
        own_size: validity::size_of_json(pod),
    };
    let (plugins, effort) = (&surroundings.plugins, &mut Effort::new(detail));
    let merge_onto = |pod: &Value, effort: &mut Effort| {
        let filled = plugins.fill_in(pod).filter(|_| !layers.is_empty());
        let received = filled.as_ref().unwrap_or(pod);
        let as_written = || server_defaults::as_written(received, &layers, circumstances.default_priority_class);
        let mut merged = validity::merge_valid(as_written, &layers, surroundings, effort);
        server_defaults::restore(&mut merged.pod, received, circumstances.default_priority_class);
        if filled.is_some() {
            plugins.take_out(&mut merged.pod, pod);
        }
        if !layers.is_empty() {
            derived::pin_pod_requests(&mut merged.pod, &plugins.limit_range);
        }
        merged
    };
    let Guarded { pod: mut tailored, mut notes } = merge_onto(pod, effort);
    // A part can have made way for another that then had to go too, so what was skipped gets another chance.
    for _ in 0..MOST_CHANCES {
        if notes.iter().all(|note| note.skip().is_none()) || !effort.affords(&tailored) {
            break;
        }
        let mut again = merge_onto(&tailored, effort);
        if again.pod == tailored {
            break;
        }
        again.notes.retain(|note| matches!(note.outcome, Outcome::Set | Outcome::Warned(_)));
        let made = again.notes.iter().filter(|note| note.outcome == Outcome::Set);
        let made: HashSet<_> = made.map(|note| (&note.source, &note.path)).collect();
        notes.retain(|note| !made.contains(&(&note.source, &note.path)));
        notes.append(&mut again.notes);
        tailored = again.pod;
    }
    let warnings = notes.iter().filter_map(Note::warning).chain(endless_sidecars(&tailored, &notes)).collect();
    Tailored { pod: tailored, notes, warnings }
}

impl Tailored {
    /// Writes `podtailor.dev/applied`, unless the pod's own annotations leave no room for it.
    pub fn record(&mut self, policies: &[&AcceptedPolicy]) {
        let record = applied::write(policies, &self.pod);
        let annotations = &self.pod["metadata"]["annotations"];
        if validity::has_room_for(annotations, labels::APPLIED, &record) {
            let annotate =
                |slot: &mut Value| edit_object(slot, |all| drop(all.insert(labels::APPLIED.into(), record.into())));
            let in_metadata =
                |slot: &mut Value| edit_object(slot, |metadata| edit_field(metadata, "annotations", annotate));
            edit_object(&mut self.pod, |pod| edit_field(pod, "metadata", in_metadata));
        }
    }
}

/// On reinvocation, those that other webhooks have added since the first call, sorted.
fn late_containers<'a>(pod: &'a Value, policies: &[&AcceptedPolicy]) -> Vec<&'a str> {
    let record = AppliedPolicies::of(pod);
    if !policies.iter().any(|policy| record.was_given(policy)) {
        return Vec::new();
    }
    let mut names = BTreeSet::from_iter(ContainerList::all_in(&pod["spec"]).map(name_of));
    record.containers().for_each(|known| _ = names.remove(known));
    names.into_iter().collect()
}

fn has_node(pod: &Value) -> bool {
    let mut owners = items(&pod["metadata"]["ownerReferences"]).iter();
    !text(&pod["spec"]["nodeName"]).is_empty()
        || owners.any(|owner| owner["kind"] == "DaemonSet" && owner["controller"] == true)
}

/// A pod that runs to completion waits for every container, so one that never exits keeps its Job running.
fn endless_sidecars(pod: &Value, notes: &[Note]) -> impl Iterator<Item = String> {
    let completes = matches!(text(&pod["spec"]["restartPolicy"]), "Never" | "OnFailure");
    notes.iter().filter(move |note| completes && note.outcome == Outcome::Set).filter_map(|added| {
        let path = &added.path;
        path.strip_prefix("spec.containers[")?.strip_suffix(']').filter(|name| !name.contains(']'))?;
        Some(format!(
            "{}: added {path} to a pod that runs to completion, which now waits for it to exit; \
             a sidecar belongs in initContainers, with restartPolicy: Always",
            added.source
        ))
    })
}
