//! The record of a ServiceAccount.

use std::sync::Arc;

use serde_json::Value;

use super::PackedLabels;
use crate::api::labels;
use crate::pod::{entries, text};

/// Gives a service account of the pod's namespace, by its name. None if it is absent or cannot be read.
pub type AccountLookup<'a> = &'a dyn Fn(&str) -> Option<Arc<ServiceAccount>>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ServiceAccount {
    pub annotations: PackedLabels,
}

impl ServiceAccount {
    pub fn read(object: &Value) -> Self {
        let annotations = entries(&object["metadata"]["annotations"]).filter(|(key, _)| *key != labels::LAST_APPLIED);
        Self { annotations: annotations.map(|(key, value)| (key, text(value))).collect() }
    }

    pub fn bytes(&self) -> usize {
        self.annotations.0.len()
    }
}
