//! Lays templates on a pod's own spec, on raw JSON, so that fields from a newer Kubernetes survive.
//!
//! Beyond keeping a request within its limit, the merge does not judge whether a pod is valid. It notes each change, and a
//! caller that dislikes one merges again with a [`Vetoes`] entry for it.

mod containers;
mod env_from;
mod extensions;
mod fields;
pub mod glob;
mod guard;
mod images;
mod layer;
pub mod lint;
mod lists;
mod nodes;
mod notes;
mod origins;
mod removal;
mod resources;
#[cfg(test)]
mod tests;
mod tiers;
mod variables;
pub mod volumes;

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use self::containers::ContainerContext;
use self::fields::Merger;
use crate::pod::{Object, edit_object};

pub use guard::{ChangeKind, Guard, ProposedChange, Vetoes};
pub use layer::{ContainerVariables, Layer, Names, Omission};
pub use notes::{Detail, Note, Outcome, Skip, SkipReason, Step, credit_strongest_overrides, source_of};
pub use origins::{Origins, PartKind};
pub use removal::{Removal, RemovalSegment};
pub use tiers::{Fence, Tier};
pub use variables::{names_referred_to, references_in as env_references};

/// Past so many layers, searching a list anew for each of them costs more than keeping an index.
const CROWD: usize = 32;

/// Each with the only tier that takes part in it.
const STEPS: [(Step, Option<Tier>); 7] = [
    (Step::Template, None),
    (Step::Remove, Some(Tier::Team)),
    (Step::Override, Some(Tier::Team)),
    (Step::Images, Some(Tier::Team)),
    (Step::Remove, Some(Tier::Cluster)),
    (Step::Override, Some(Tier::Cluster)),
    (Step::Images, Some(Tier::Cluster)),
];

/// Who wins a clash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Winner {
    /// A pod under policies.
    Own,
    /// An Environment's overlay on the generated pod, or a policy's override.
    Template,
}

/// Merges `layers`, of which an earlier beats a later, onto `own`, which is `{metadata, spec}`.
pub fn merge(own: &mut Value, layers: &[Layer<'_>], winner: Winner) -> Vec<Note> {
    let origins = &Origins::new(layers, own, &[], |_, _, _| false);
    merge_with(own, layers, winner, MergeOptions::unguarded(origins, &Vetoes::default()))
}

#[derive(Clone, Copy)]
pub struct MergeOptions<'a> {
    pub origins: &'a Origins<'a>,
    pub vetoes: &'a Vetoes,
    /// They are asked in this order, after the vetoes.
    pub guards: &'a [&'a dyn Guard],
    pub detail: Detail,
    /// For a trial: only so many of the [forced](Note::is_forced) changes are made.
    pub most_forced: Option<usize>,
}

impl<'a> MergeOptions<'a> {
    fn unguarded(origins: &'a Origins<'a>, vetoes: &'a Vetoes) -> Self {
        Self { origins, vetoes, guards: &[], detail: Detail::Full, most_forced: None }
    }
}

/// [`merge`], without the changes that the vetoes and guards refuse. Each step runs for all layers before the next. But
/// after the templates, teams take all their steps first, so that cluster policies have the last word.
pub fn merge_with(own: &mut Value, layers: &[Layer<'_>], winner: Winner, options: MergeOptions<'_>) -> Vec<Note> {
    let mut merger = Merger::new(winner, options);
    merger.indexes = (layers.len() > CROWD).then(HashMap::new);
    let pod_wide_security = containers::pod_wide_security(own, winner);
    let steps = STEPS.into_iter().filter(|&(step, tier)| {
        layers.iter().any(|layer| layer.has_part(step) && tier.is_none_or(|tier| tier == layer.tier))
    });
    let steps = Vec::from_iter(steps);
    edit_object(own, |pod| {
        // The metadata is finished first, since it says which container is the main one.
        for half in ["metadata", "spec"] {
            for &(step, tier) in &steps {
                merger.tier = tier;
                merger.step = step;
                merger.winner = if step == Step::Template { winner } else { Winner::Template };
                match step {
                    Step::Template => lay(&mut merger, pod, half, layers, &pod_wide_security),
                    Step::Remove => removal::remove(&mut merger, pod, half, layers),
                    Step::Override => lay(&mut merger, pod, half, layers, &BTreeSet::new()),
                    Step::Images if half == "spec" => {
                        merger.descend(pod, half, |merger, spec| images::rewrite(merger, spec, layers))
                    }
                    Step::Images => {}
                }
            }
        }
        if let Some(spec) = pod.get_mut("spec").filter(|_| steps.len() > 1) {
            extensions::tidy(spec, &merger.notes, layers);
        }
    });
    merger.notes
}

/// Lays on one half of each layer's template, or of each one's override.
fn lay(merger: &mut Merger<'_>, pod: &mut Object, half: &str, layers: &[Layer<'_>], pod_wide: &BTreeSet<String>) {
    let laid = Vec::from_iter(layers.iter().filter(|layer| merger.takes(layer) && !layer.only_late));
    for layer in merger.winner.in_merge_order(laid.clone()) {
        let part = &layer.part(merger.step)[half];
        merger.source = layer.source.clone();
        merger.field(pod, "", half, part);
        if half == "spec" {
            merger.descend(pod, half, |merger, spec| nodes::merge(merger, spec, part));
        }
    }
    if half == "spec" {
        let primary = containers::annotated_primary(pod);
        let context = ContainerContext { layers, origins: merger.options.origins, primary, pod_wide };
        let amounts = Vec::from_iter(laid.iter().filter_map(|it| resources::to_force(merger, it, &it.overlay[half])));
        merger.descend(pod, half, |merger, spec| {
            edit_object(spec, |spec| resources::force(merger, spec, amounts));
            volumes::merge_into_each(merger, spec, &laid);
            containers::merge(merger, spec, &context)
        });
    }
}

impl Winner {
    /// What is merged first wins when own values stay, and what is merged last when they are replaced.
    fn in_merge_order<T>(self, mut strongest_first: Vec<T>) -> Vec<T> {
        if self == Self::Template {
            strongest_first.reverse();
        }
        strongest_first
    }
}
