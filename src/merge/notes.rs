//! The record of a merge: what became of each part of each template.

use std::collections::HashMap;
use std::sync::Arc;

use derive_more::Display;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::pod::{PodPath, abridged};

/// A message can quote the pod, and is repeated for each container.
const MESSAGE_LIMIT: usize = 512;

/// How much of a merge is noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Full,
    /// Only what was set, skipped or warned of, and no values. That is enough for a pod that the API server has defaulted.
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
    pub path: PodPath,
    /// The layer that it is about.
    pub source: Arc<str>,
    /// What the layer asked for. It may be a variable's value, so it must stay out of logs.
    pub value: Value,
    /// What was replaced or removed.
    pub before: Option<Box<Value>>,
    pub step: Step,
    pub outcome: Outcome,
    /// Whether it set an `env` entry on top of what was there, and so beat nothing.
    pub is_extension: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Set,
    Removed,
    /// The value was there already.
    Present,
    /// It lost a clash with the value at the path `to`; [`source_of`] tells whose that is.
    Lost {
        to: PodPath,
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
    pub reason: SkipReason,
    pub message: String,
}

/// The manual explains each. Its name is a label of the metric `podtailor_policy_skipped_total`, so it never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize, JsonSchema)]
pub enum SkipReason {
    BadValue,
    ClusterPolicy,
    Controlled,
    HostClash,
    HostPortInUse,
    LifecycleClash,
    NameInUse,
    NestedMount,
    NoValue,
    NodeChosen,
    NotPulled,
    OperatingSystem,
    OwnRestartPolicy,
    PodSecurity,
    Quota,
    Refilled,
    RequestAboveLimit,
    ResourceClash,
    RuntimeClassClash,
    SecurityClash,
    SelectorClash,
    ServerDefault,
    SizeLimit,
    TooManyNodeTerms,
    Undefined,
    VolumeClash,
}

impl SkipReason {
    /// Whether a pod had better fail than go without a part of a mandatory policy.
    pub fn spares_mandatory_policies(self) -> bool {
        matches!(self, Self::NotPulled | Self::PodSecurity | Self::Quota)
    }
}

impl Skip {
    pub fn new(reason: SkipReason, message: impl AsRef<str>) -> Self {
        Self { reason, message: abridged(message.as_ref(), MESSAGE_LIMIT) }
    }

    /// Whether it is too ordinary to warn a pod's author of.
    pub fn is_quiet(&self) -> bool {
        matches!(self.reason, SkipReason::NoValue | SkipReason::ServerDefault)
    }
}

impl Note {
    /// Of a template, with nothing replaced.
    pub fn new(source: Arc<str>, path: PodPath, value: Value, outcome: Outcome) -> Self {
        Self { path, source, value, before: None, step: Step::Template, outcome, is_extension: false }
    }

    /// Tells which part of which layer the note is about.
    pub fn part(&self) -> (Arc<str>, Step, PodPath) {
        (self.source.clone(), self.step, self.path.clone())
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
        let is_override = note.step == Step::Override && matches!(note.outcome, Outcome::Set | Outcome::Present);
        // A plain override also beats a template's extension.
        if !(is_override || note.is_extension && note.outcome == Outcome::Set) {
            continue;
        }
        let path = note.path.clone();
        let has_replaced = note.outcome == Outcome::Set && !note.is_extension;
        let beaten: &mut Vec<usize> = latest.entry(path.clone()).or_default();
        if has_replaced && let Some(&first) = beaten.first() {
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
pub fn source_of<'a>(notes: &'a [Note], path: &PodPath) -> Option<&'a str> {
    let set = || notes.iter().filter(|note| note.outcome == Outcome::Set);
    let forced = set().rfind(|note| note.is_forced() && note.path == *path);
    let within = forced.or_else(|| set().find(|note| note.path.is_within(path)));
    let note = within.or_else(|| set().rfind(|note| path.is_within(&note.path)));
    note.map(|note| &*note.source)
}
