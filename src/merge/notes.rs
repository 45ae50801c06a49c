//! The record of a merge: what became of each part of each template.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::Fence;
use crate::pod::{abridged, is_within};

/// A message can quote the pod, and is repeated for each container.
const MESSAGE_LIMIT: usize = 512;

/// How much of a merge is noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Full,
    /// Only what was set, skipped or warned of, and no values: all that admission reads.
    Brief,
}

/// The part of a layer that a change comes from. Of two that clash, the one that stands later here is given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Images,
    Override,
    Remove,
    Template,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// In the pod, with list entries and map keys by identity: `spec.containers[app].env[REGION]`.
    pub path: String,
    /// The layer that it is about.
    pub source: Arc<str>,
    /// What the layer asked for. It may be a variable's value, so it must stay out of logs.
    pub value: Value,
    /// What was replaced or removed.
    pub before: Option<Box<Value>>,
    pub step: Step,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Set,
    Removed,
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

    /// Whether it is too ordinary to warn a pod's author of.
    pub fn is_quiet(&self) -> bool {
        matches!(self.reason, "NoValue" | "ServerDefault")
    }
}

impl Note {
    /// Of a template, with nothing replaced.
    pub fn new(source: Arc<str>, path: String, value: Value, outcome: Outcome) -> Self {
        Self { path, source, value, before: None, step: Step::Template, outcome }
    }

    pub fn is_change(&self) -> bool {
        matches!(self.outcome, Outcome::Set | Outcome::Removed)
    }

    /// Whether it is a change that could undo something of the pod's own.
    pub fn is_forced(&self) -> bool {
        self.is_change() && self.step != Step::Template
    }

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

/// Overrides are laid on the weakest first. This makes their notes say who held, and what the pod had before any of them.
pub fn credit_strongest_overrides(notes: &mut [Note]) {
    let mut latest = HashMap::new();
    for index in 0..notes.len() {
        let note = &notes[index];
        if note.step != Step::Override || !matches!(note.outcome, Outcome::Set | Outcome::Present) {
            continue;
        }
        let (path, has_replaced) = (note.path.clone(), note.outcome == Outcome::Set);
        let beaten: &mut Vec<usize> = latest.entry(path.clone()).or_default();
        if let Some(&first) = beaten.first().filter(|_| has_replaced) {
            let was_own = notes[first].outcome == Outcome::Present;
            let own = if was_own { Some(notes[first].value.clone().into()) } else { notes[first].before.take() };
            beaten.drain(..).for_each(|loser| notes[loser].outcome = Outcome::Lost { to: path.clone() });
            let winner = &mut notes[index];
            match own {
                Some(own) if *own == winner.value => (winner.outcome, winner.before) = (Outcome::Present, None),
                own => winner.before = own,
            }
        }
        beaten.push(index);
    }
}

/// The layer that set `path`; none when the value is the pod's own.
pub fn source_of<'a>(notes: &'a [Note], path: &str) -> Option<&'a str> {
    let set = || notes.iter().filter(|note| note.outcome == Outcome::Set);
    let forced = set().rfind(|note| note.is_forced() && note.path == path);
    let within = forced.or_else(|| set().find(|note| is_within(&note.path, path)));
    let note = within.or_else(|| set().rfind(|note| is_within(path, &note.path)));
    note.map(|note| &*note.source)
}

/// Knows what in a pod must not be replaced or removed.
pub trait Guard {
    /// Why `before` must stay at `path`. `after` is none for a removal.
    fn objection(&self, path: &str, before: &Value, after: Option<&Value>) -> Option<Skip>;

    /// Whether a list's entry is none of the pod's own, so that no path leads into it.
    fn is_foreign(&self, path: &str, entry: &Value) -> bool;
}

/// Changes that a merge must not make.
#[derive(Default)]
pub struct Vetoes<'a> {
    by_path: HashMap<String, Vec<(Arc<str>, Step, Skip)>>,
    pub guard: Option<&'a dyn Guard>,
    pub fence: Option<&'a Fence>,
    /// For a trial: only so many of the [forced](Note::is_forced) changes are made.
    pub most_forced: Option<usize>,
}

impl Vetoes<'_> {
    pub fn add(&mut self, change: &Note, skip: Skip) {
        self.by_path.entry(change.path.clone()).or_default().push((change.source.clone(), change.step, skip));
    }

    pub fn find(&self, source: &str, step: Step, path: &str) -> Option<&Skip> {
        let vetoes = self.by_path.get(path)?;
        vetoes.iter().find(|(of, at, _)| &**of == source && *at == step).map(|(.., skip)| skip)
    }
}
