//! The record of a merge: what became of each part of each template.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::json::abridged;

/// A message can quote the pod, and is repeated for each container.
const MESSAGE_LIMIT: usize = 512;

/// How much of a merge is noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Full,
    /// Only what was set, skipped or warned of, and no values: all that admission reads.
    Brief,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// In the pod, with list entries and map keys by identity: `spec.containers[app].env[REGION]`.
    pub path: String,
    /// The layer that it is about.
    pub source: Arc<str>,
    /// What the layer asked for. It may be a variable's value, so it must stay out of logs.
    pub value: Value,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Set,
    /// The value was there already.
    Present,
    /// It lost a clash with the value at the path `to`; [`source_of`] tells whose that is.
    Lost {
        to: String,
    },
    /// It is for a container that this pod does not have.
    Unused,
    Skipped(Skip),
    /// What is at the path stays, but will not work as its author may expect.
    Warned(String),
}

/// Why something could not be kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    /// One CamelCase word, for a metric's label.
    pub reason: &'static str,
    pub message: String,
}

impl Skip {
    pub fn new(reason: &'static str, message: impl AsRef<str>) -> Self {
        Self { reason, message: abridged(message.as_ref(), MESSAGE_LIMIT) }
    }
}

impl Note {
    pub fn skip(&self) -> Option<&Skip> {
        match &self.outcome {
            Outcome::Skipped(skip) => Some(skip),
            _ => None,
        }
    }

    /// One line for a person, when it was skipped or may surprise.
    pub fn warning(&self) -> Option<String> {
        match &self.outcome {
            Outcome::Skipped(skip) => Some(format!("{}: skipped {}: {}", self.source, self.path, skip.message)),
            Outcome::Warned(message) => Some(format!("{}: {}: {message}", self.source, self.path)),
            _ => None,
        }
    }
}

/// Whether `path` is `ancestor` or lies below it.
pub fn is_within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The layer that set `path`; none when the value is the pod's own.
pub fn source_of<'a>(notes: &'a [Note], path: &str) -> Option<&'a str> {
    let set = || notes.iter().filter(|note| note.outcome == Outcome::Set);
    let note =
        set().find(|note| is_within(&note.path, path)).or_else(|| set().rfind(|note| is_within(path, &note.path)));
    note.map(|note| &*note.source)
}

/// Changes that a merge must not make.
#[derive(Debug, Default)]
pub struct Vetoes(HashMap<String, Vec<(Arc<str>, Skip)>>);

impl Vetoes {
    pub fn add(&mut self, change: &Note, skip: Skip) {
        self.0.entry(change.path.clone()).or_default().push((change.source.clone(), skip));
    }

    pub fn find(&self, source: &str, path: &str) -> Option<&Skip> {
        self.0.get(path)?.iter().find(|(vetoed, _)| &**vetoed == source).map(|(_, skip)| skip)
    }
}
