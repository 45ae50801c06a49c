//! Lays templates on a pod's own spec, on raw JSON, so that fields from a newer Kubernetes survive.
//!
//! The merge knows nothing of what makes a pod valid. It notes each change, and a caller that dislikes one
//! merges again with a [`Vetoes`] entry for it.

mod containers;
pub mod dropped;
mod fields;
pub mod glob;
mod identity;
pub mod images;
mod json;
mod layer;
pub mod lint;
mod lists;
mod nodes;
mod notes;
mod quantity;
mod removal;
mod resources;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::BTreeSet;

use serde_json::Value;

pub use containers::{ContainerList, is_reserved};
use fields::Merger;
pub use fields::PROBES;
pub use identity::{Identity, identity_of};
pub use json::{Object, abridged, covers, edit_field, edit_object, entries, footprint, is_unset, items, name_of, text};
pub use layer::{ContainerVariables, Layer, Names, Omission};
pub use notes::{Detail, Guard, Note, Outcome, Skip, Step, Vetoes, is_within, source_of};
pub use quantity::Quantity;
pub use removal::{Removal, Segment, has_loose_fields};
pub use resources::is_indivisible;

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
    merge_except(own, layers, winner, &Vetoes::default(), Detail::Full)
}

/// [`merge`], without the changes that `vetoes` names. Each step runs for all layers before the next.
pub fn merge_except(
    own: &mut Value,
    layers: &[Layer<'_>],
    winner: Winner,
    vetoes: &Vetoes<'_>,
    detail: Detail,
) -> Vec<Note> {
    let mut merger = Merger::new(winner, vetoes, detail);
    let pod_wide_security = containers::pod_wide_security(own, winner);
    json::edit_object(own, |pod| {
        lay(&mut merger, pod, layers, &pod_wide_security);
        merger.winner = Winner::Template;
        if layers.iter().any(|layer| !layer.removals.is_empty()) {
            merger.step = Step::Remove;
            removal::remove(&mut merger, pod, layers);
        }
        if layers.iter().any(|layer| !is_unset(layer.overlay)) {
            merger.step = Step::Override;
            lay(&mut merger, pod, layers, &BTreeSet::new());
        }
        if layers.iter().any(|layer| !layer.images.is_empty()) {
            merger.step = Step::Images;
            merger.descend(pod, "spec", |merger, spec| edit_object(spec, |spec| images::rewrite(merger, spec, layers)));
        }
    });
    merger.notes
}

/// Lays on each layer's template, or each one's override.
fn lay(merger: &mut Merger<'_>, pod: &mut Object, layers: &[Layer<'_>], pod_wide_security: &BTreeSet<String>) {
    for layer in merger.winner.in_merge_order(layers.iter().filter(|layer| !layer.only_late).collect()) {
        let part = layer.part(merger.step);
        merger.source = layer.source.clone();
        merger.field(pod, "", "metadata", &part["metadata"]);
        merger.field(pod, "", "spec", &part["spec"]);
        merger.descend(pod, "spec", |merger, spec| nodes::merge(merger, spec, &part["spec"]));
    }
    let wanted_primary = containers::annotated_primary(pod);
    merger.descend(pod, "spec", |merger, spec| {
        containers::merge(merger, spec, layers, &wanted_primary, pod_wide_security)
    });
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
