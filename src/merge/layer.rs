//! What one policy or overlay brings to a merge.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use super::{Origins, Removal, Skip, Step, Tier, glob};
use crate::api::poddefaults::InitContainerPosition;
use crate::api::tailoring::ImageRule;
use crate::pod::{ConfigMapLookup, PodPath};

/// A part for each step, and how its containers are read.
#[derive(Clone)]
pub struct Layer<'a> {
    /// What the notes call it.
    pub source: Arc<str>,
    pub tier: Tier,
    /// `{metadata, spec}`.
    pub template: &'a Value,
    pub removals: &'a [Removal],
    /// A policy's `override`, in the same shape as its template.
    pub overlay: &'a Value,
    /// The template and the override as their author wrote them, with the parts that a variable has kept out.
    pub as_written: [&'a Value; 2],
    pub images: &'a [ImageRule],
    /// Whether an `env` entry of it refers to its own name, and so builds on the container's value.
    pub extends: bool,
    pub variables: Option<&'a dyn ContainerVariables>,
    /// A variable of the template gives way to one that a container takes from these through `envFrom`.
    pub config_maps: ConfigMapLookup<'a>,
    /// Globs of the names that `default`, `default-init` and `images` pass over.
    pub exclude_containers: &'a [String],
    /// They pass over these too. Sorted.
    pub unfit_containers: &'a [&'a str],
    /// Whether it believes the pod's record on which containers [came late](Origins::is_late). Those are never taken for
    /// the main one just because they stand first.
    pub trusts_the_record: bool,
    /// Whether the rest of the pod has had this layer, and is left as it is.
    pub only_late: bool,
    pub init_container_position: InitContainerPosition,
    pub names: Names,
}

/// How to read the four reserved container names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    Reserved,
    /// As any other name, to copy a template. An entry then needs no image to be added.
    Literal,
}

/// For container entries whose values depend on the container that they reach.
pub trait ContainerVariables {
    fn fill_in<'e>(&self, entry: &'e Value, container: &str) -> (Cow<'e, Value>, Vec<Omission>);
}

/// What was left out of a template or an entry before the merge.
pub struct Omission {
    /// Within that.
    pub path: PodPath,
    pub value: Value,
    pub skip: Skip,
}

impl<'a> Layer<'a> {
    pub fn new(source: impl Into<Arc<str>>, template: &'a Value) -> Self {
        Self {
            source: source.into(),
            tier: Tier::Cluster,
            template,
            removals: &[],
            overlay: &Value::Null,
            as_written: [template, &Value::Null],
            images: &[],
            extends: false,
            variables: None,
            config_maps: &|_| None,
            exclude_containers: &[],
            unfit_containers: &[],
            trusts_the_record: true,
            only_late: false,
            init_container_position: InitContainerPosition::First,
            names: Names::Reserved,
        }
    }

    pub fn part(&self, step: Step) -> &'a Value {
        if step == Step::Override { self.overlay } else { self.template }
    }

    /// One of its container entries with the variables filled in for that container, and what that left out.
    pub fn fill_in<'e>(&self, entry: &'e Value, container: &str) -> (Cow<'e, Value>, Vec<Omission>) {
        self.variables.map_or((Cow::Borrowed(entry), Vec::new()), |variables| variables.fill_in(entry, container))
    }

    pub(super) fn has_part(&self, step: Step) -> bool {
        match step {
            Step::Template => true,
            Step::Remove => !self.removals.is_empty(),
            Step::Override => !self.overlay.is_null(),
            Step::Images => !self.images.is_empty(),
        }
    }

    /// Whether `default` and `images` reach the container.
    pub(super) fn reaches(&self, container: &str, origins: &Origins<'_>) -> bool {
        self.is_open_to(container, origins)
            && !self.excludes(container)
            && self.unfit_containers.binary_search(&container).is_err()
    }

    pub(super) fn is_open_to(&self, container: &str, origins: &Origins<'_>) -> bool {
        !self.only_late || self.is_late(container, origins)
    }

    pub(super) fn is_late(&self, container: &str, origins: &Origins<'_>) -> bool {
        self.trusts_the_record && origins.is_late(container)
    }

    pub(super) fn excludes(&self, container: &str) -> bool {
        self.exclude_containers.iter().any(|excluded| glob::fits(excluded, container))
    }
}
