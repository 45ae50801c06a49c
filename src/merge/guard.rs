//! How a caller keeps the merge from making a change.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::{Note, Skip, Step};
use crate::pod::PodPath;

/// What a layer is about to do to a pod.
pub struct ProposedChange<'a> {
    pub source: &'a str,
    pub step: Step,
    pub path: &'a PodPath,
    pub edit: ChangeKind<'a>,
}

#[derive(Clone, Copy)]
pub enum ChangeKind<'a> {
    /// It would replace this value, which is null if the pod has none.
    Set(&'a Value),
    /// It would remove this value.
    Remove(&'a Value),
    /// It would reach into this container or list entry, to change what is inside.
    Enter(&'a Value),
}

pub trait Guard {
    /// Why the change must not be made.
    fn objection(&self, attempt: &ProposedChange<'_>) -> Option<Skip>;
}

/// The changes that earlier merges of the same pod have shown to be invalid.
#[derive(Default)]
pub struct Vetoes(HashMap<PodPath, Vec<(Arc<str>, Step, Skip)>>);

impl Vetoes {
    pub fn add(&mut self, change: &Note, skip: Skip) {
        self.0.entry(change.path.clone()).or_default().push((change.source.clone(), change.step, skip));
    }

    pub(super) fn find(&self, source: &str, step: Step, path: &PodPath) -> Option<&Skip> {
        let vetoes = self.0.get(path)?;
        vetoes.iter().find(|(of, at, _)| &**of == source && *at == step).map(|(.., skip)| skip)
    }
}
