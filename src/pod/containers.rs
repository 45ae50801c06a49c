//! A pod's lists of containers.

use serde_json::Value;

use super::json::items;
use super::{is_unset, name_of};

pub const EPHEMERAL: &str = "ephemeralContainers";

/// One of a pod's two lists of containers, with the names that are reserved in it. They are Flyte's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContainerList {
    pub field: &'static str,
    /// The entry for every container.
    pub every: &'static str,
    /// The entry for the main one.
    pub main: &'static str,
}

impl ContainerList {
    pub const PLAIN: Self = Self { field: "containers", every: "default", main: "primary" };
    pub const INIT: Self = Self { field: "initContainers", every: "default-init", main: "primary-init" };
    /// In the order in which they start.
    pub const BOTH: [Self; 2] = [Self::INIT, Self::PLAIN];

    /// A pod spec's init containers and containers.
    pub fn all_in(spec: &Value) -> impl Iterator<Item = &Value> {
        Self::BOTH.into_iter().flat_map(|list| items(&spec[list.field]))
    }

    /// Whether a field of a pod's spec is one of the two lists.
    pub fn is_named(field: &str) -> bool {
        Self::BOTH.iter().any(|list| list.field == field)
    }

    pub fn reserves(self, name: &str) -> bool {
        name == self.every || name == self.main
    }
}

pub fn is_reserved(name: &str) -> bool {
    ContainerList::BOTH.iter().any(|list| list.reserves(name))
}

/// Whether a template's entry adds its container to a pod that has none of that name.
pub fn adds_a_container(entry: &Value) -> bool {
    !is_unset(&entry["image"]) && !is_reserved(name_of(entry))
}
