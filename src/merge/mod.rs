//! Lays templates on a pod's own spec, on raw JSON, so that fields from a newer Kubernetes survive.
//!
//! The merge knows nothing of what makes a pod valid. It notes each change, and a caller that dislikes one
//! merges again with a [`Vetoes`] entry for it.

mod containers;
pub mod dropped;
mod fields;
mod identity;
mod json;
pub mod lint;
mod lists;
mod nodes;
mod notes;
mod quantity;
mod resources;
#[cfg(test)]
mod tests;
mod variables;

use std::sync::Arc;

use serde_json::Value;

pub use containers::{ContainerList, is_reserved};
use fields::Merger;
pub use fields::PROBES;
pub use identity::{Identity, identity_of};
pub use json::{Object, abridged, edit_field, edit_object, entries, footprint, is_unset, items, name_of, text};
pub use notes::{Detail, Note, Outcome, Skip, Vetoes, is_within, source_of};
pub use quantity::Quantity;
pub use resources::is_indivisible;

use crate::api::poddefaults::InitContainerPosition;

/// Who wins a clash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Winner {
    /// A pod under policies.
    Own,
    /// An Environment's overlay on the generated pod.
    Template,
}

/// One template, and how its containers are read.
#[derive(Clone, Debug)]
pub struct Layer<'a> {
    /// What the notes call it.
    pub source: Arc<str>,
    /// `{metadata, spec}`.
    pub template: &'a Value,
    /// Names that `default` and `default-init` pass over.
    pub exclude_containers: &'a [String],
    /// Containers that another webhook added, which are never taken for the main one because they stand first.
    /// Sorted.
    pub late_containers: &'a [&'a str],
    pub init_container_position: InitContainerPosition,
    pub names: Names,
}

/// How to read the four reserved container names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    Reserved,
    /// As any other name, to copy a template.
    Literal,
}

impl<'a> Layer<'a> {
    pub fn new(source: impl Into<Arc<str>>, template: &'a Value) -> Self {
        Self {
            source: source.into(),
            template,
            exclude_containers: &[],
            late_containers: &[],
            init_container_position: InitContainerPosition::First,
            names: Names::Reserved,
        }
    }
}

/// Merges `layers`, of which an earlier beats a later, onto `own`, which is `{metadata, spec}`.
pub fn merge(own: &mut Value, layers: &[Layer<'_>], winner: Winner) -> Vec<Note> {
    merge_except(own, layers, winner, &Vetoes::default(), Detail::Full)
}

/// [`merge`], without the changes that `vetoes` names.
pub fn merge_except(
    own: &mut Value,
    layers: &[Layer<'_>],
    winner: Winner,
    vetoes: &Vetoes,
    detail: Detail,
) -> Vec<Note> {
    let mut merger = Merger::new(winner, vetoes, detail);
    let pod_wide_security = containers::pod_wide_security(own, winner);
    json::edit_object(own, |pod| {
        for layer in winner.in_merge_order(layers.iter().collect()) {
            merger.source = layer.source.clone();
            merger.field(pod, "", "metadata", &layer.template["metadata"]);
            merger.field(pod, "", "spec", &layer.template["spec"]);
            merger.descend(pod, "spec", |merger, spec| nodes::merge(merger, spec, &layer.template["spec"]));
        }
        let wanted_primary = containers::annotated_primary(pod);
        merger.descend(pod, "spec", |merger, spec| {
            containers::merge(merger, spec, layers, &wanted_primary, &pod_wide_security);
        });
    });
    merger.notes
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
