//! Gives a pod its policies.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::layers::with_layers;
use super::reinvocation::Reinvocation;
use super::validity::{self, Effort, Guarded, Reliance, Surroundings};
use super::{AppliedPolicies, Selection, record, set_aside};
use crate::api::labels;
use crate::inventory::{Namespace, controller_of};
use crate::merge::{Detail, Fence, Layer, Note, Outcome, Skip, credit_strongest_overrides};
use crate::pod::defaults::with_server_defaults;
use crate::pod::{ContainerList, LimitRange, Plugins, RuntimeClass, derived, edit_field, edit_object, name_of, text};
use crate::policy::variables::Sources;
use crate::policy::{AcceptedPolicy, Effect};

/// Each adds to the pod, so they would end by themselves; but a pod is waiting.
const MOST_CHANCES: usize = 8;
/// Far more than the API server takes. A container's name is repeated in the path of each of its parts.
const LONGEST_NAME: usize = 253;

/// What a pod does not say about itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Circumstances<'a> {
    /// The class that the cluster gives a pod which names none.
    pub default_priority_class: Option<&'a str>,
    /// For variables. Without it the pod's namespace has no name, labels or annotations.
    pub namespace: Option<&'a Namespace>,
    /// Those of the pod's namespace.
    pub limit_ranges: &'a [Arc<LimitRange>],
    pub runtime_classes: &'a [Arc<RuntimeClass>],
}

impl Circumstances<'_> {
    /// A manifest's pod with what its LimitRanges and its RuntimeClass add before any policy is matched.
    pub fn fill_in(self, pod: &Value) -> Cow<'_, Value> {
        Plugins::new(self.limit_ranges, self.runtime_classes).fill_in(pod).map_or(Cow::Borrowed(pod), Cow::Owned)
    }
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
    tailor_within(&mut Effort::new(Detail::Full), pod, policies, circumstances)
}

pub fn tailor_within(
    effort: &mut Effort,
    pod: &Value,
    policies: &[&AcceptedPolicy],
    circumstances: Circumstances<'_>,
) -> Tailored {
    let effects = Vec::from_iter(policies.iter().map(|policy| (*policy, policy.effect())));
    let mut tailored = apply_effects(effort, pod, &effects, circumstances);
    if effort.detail == Detail::Full {
        credit_strongest_overrides(&mut tailored.notes);
    }
    tailored
}

pub fn apply_effects(
    effort: &mut Effort,
    pod: &Value,
    policies: &[(&AcceptedPolicy, &Effect)],
    circumstances: Circumstances<'_>,
) -> Tailored {
    if ContainerList::all_in(&pod["spec"]).any(|container| name_of(container).len() > LONGEST_NAME) {
        let warning =
            "policies were not applied: a container's name is too long for Kubernetes; use at most 63 characters";
        return Tailored { pod: pod.clone(), notes: Vec::new(), warnings: vec![warning.to_owned()] };
    }
    let is_read = policies.iter().any(|(policy, _)| policy.reads_the_pod());
    let (received, nameless) =
        (is_read.then(|| with_server_defaults(&circumstances.fill_in(pod))), Namespace::default());
    let sources = Sources::new(circumstances.namespace.unwrap_or(&nameless), received.as_ref());
    let mut merge = |reinvocation: &Reinvocation<'_>| {
        with_layers(policies, sources, |layers, mut omitted| {
            let layers = Vec::from_iter(
                layers.into_iter().zip(policies).map(|(layer, (policy, _))| reinvocation.narrow(layer, policy)),
            );
            let done =
                HashSet::<_>::from_iter(layers.iter().filter(|layer| layer.only_late).map(|layer| &layer.source));
            omitted.retain(|note| !done.contains(&note.source));
            let mut merged = merge_to_the_end(pod, &layers, circumstances, effort);
            merged.notes.append(&mut omitted);
            merged
        })
    };
    let reinvocation = Reinvocation::of(pod, policies);
    let mut merged = merge(&reinvocation);
    if reinvocation.is_upset(pod, &merged.pod) {
        merged = merge(&reinvocation.in_full());
    }
    let Guarded { pod: tailored, notes } = merged;
    let worth_a_warning = notes.iter().filter(|note| !note.skip().is_some_and(Skip::is_quiet));
    let warnings = worth_a_warning.filter_map(Note::warning).chain(endless_sidecars(&tailored, &notes)).collect();
    Tailored { pod: tailored, notes, warnings }
}

/// A part can have made way for another that then had to go too, and a removal or an override can make room for a
/// template. So the merge runs again until that changes nothing.
fn merge_to_the_end(
    pod: &Value,
    layers: &[Layer<'_>],
    circumstances: Circumstances<'_>,
    effort: &mut Effort,
) -> Guarded {
    let mut surroundings = Surroundings {
        has_node: has_node(pod),
        plugins: Plugins::new(circumstances.limit_ranges, circumstances.runtime_classes),
        own_size: validity::size_of_json(pod),
        fence: Fence::default(),
    };
    let mut merge_onto = |pod: &Value, effort: &mut Effort| {
        // Drawn anew, as a second run would draw it: an override can make a container look like a cluster policy's.
        surroundings.fence = Fence::new(layers, pod, AppliedPolicies::of(pod).may_have_added());
        let (surroundings, plugins) = (&surroundings, &surroundings.plugins);
        let filled = plugins.fill_in(pod).filter(|_| !layers.is_empty());
        let received = filled.as_ref().unwrap_or(pod);
        let as_written = || set_aside::as_written(received, layers, circumstances.default_priority_class);
        let guard = Reliance::of(received, surroundings);
        let mut merged = validity::merge_valid(as_written, layers, surroundings, Some(&guard), effort);
        set_aside::restore(&mut merged.pod, received, &merged.notes, circumstances.default_priority_class);
        if filled.is_some() {
            plugins.take_out(&mut merged.pod, pod);
        }
        if !layers.is_empty() {
            derived::pin_pod_requests(&mut merged.pod, &plugins.limit_range);
        }
        merged
    };
    let Guarded { pod: mut tailored, mut notes } = merge_onto(pod, effort);
    for _ in 0..MOST_CHANCES {
        if notes.iter().all(|note| note.skip().is_none() && !note.is_forced()) || !effort.affords(&tailored) {
            break;
        }
        let again = merge_onto(&tailored, effort);
        if again.pod == tailored {
            break;
        }
        notes = joined(notes, again.notes);
        tailored = again.pod;
    }
    Guarded { pod: tailored, notes }
}

/// A later merge's new changes take the place of what the earlier said of the same parts.
fn joined(mut earlier: Vec<Note>, mut later: Vec<Note>) -> Vec<Note> {
    let part = |note: &Note| (note.source.clone(), note.step, note.path.clone());
    let changes = |notes: &[Note]| HashSet::<_>::from_iter(notes.iter().filter(|note| note.is_change()).map(part));
    let made = changes(&earlier);
    later.retain(|note| note.is_change() && !made.contains(&part(note)) || matches!(note.outcome, Outcome::Warned(_)));
    let made = changes(&later);
    earlier.retain(|note| !made.contains(&part(note)));
    earlier.append(&mut later);
    earlier
}

impl Tailored {
    /// Writes `podtailor.dev/applied`, unless the pod's own annotations leave no room for it.
    pub fn record(&mut self, selection: &Selection<'_>) {
        let record = record::write(selection, &self.pod, &self.notes);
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

fn has_node(pod: &Value) -> bool {
    !text(&pod["spec"]["nodeName"]).is_empty() || controller_of(pod).is_some_and(|owner| owner["kind"] == "DaemonSet")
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
