//! The walk over a template's fields, and the rules for everything but lists, resources and containers.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::{Detail, Layer, Note, Outcome, Skip, Step, Tier, Vetoes, Winner, lists, resources, variables};
use crate::pod::{Object, PROBES, covers, edit_field, edit_object, entries, identity_of, is_unset};

pub const HANDLERS: [&str; 5] = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"];

pub fn has_handler(probe: &Value) -> bool {
    HANDLERS.iter().any(|handler| !is_unset(&probe[handler]))
}

pub struct Merger<'a> {
    pub winner: Winner,
    pub step: Step,
    /// The only one that takes part in the step.
    pub tier: Option<Tier>,
    /// The layer being merged.
    pub source: Arc<str>,
    /// Where in the pod the walk stands.
    pub path: String,
    pub notes: Vec<Note>,
    /// The names of the containers that layers have added.
    pub added: Vec<String>,
    /// Among many layers: by a list's path, its length and the identities in it, while templates only add to it.
    pub indexes: Option<HashMap<String, (usize, HashSet<String>)>>,
    vetoes: &'a Vetoes<'a>,
    detail: Detail,
    forced: usize,
}

impl<'a> Merger<'a> {
    pub fn new(winner: Winner, vetoes: &'a Vetoes<'a>, detail: Detail) -> Self {
        let (source, path) = ("".into(), String::with_capacity(128));
        Self {
            winner,
            step: Step::Template,
            tier: None,
            source,
            path,
            notes: Vec::new(),
            added: Vec::new(),
            indexes: None,
            vetoes,
            detail,
            forced: 0,
        }
    }

    pub fn takes(&self, layer: &Layer<'_>) -> bool {
        self.tier.is_none_or(|tier| tier == layer.tier)
    }

    /// Why that layer must leave alone what is here. `default` passes over that in silence, so it does not cover what
    /// only a removal must leave, which is skipped with a warning.
    pub fn fence_against(&self, source: &str) -> Option<Skip> {
        self.vetoes.fence?.objection(source, &self.path, false)
    }

    /// Merges the field `name` of an object that is called `parent`.
    pub fn field(&mut self, own: &mut Object, parent: &str, name: &str, value: &Value) {
        if is_unset(value) {
            return;
        }
        self.descend(own, name, |merger, slot| match (parent, name) {
            // These depend on more than their own field: see `containers` and `nodes`.
            ("spec", "containers" | "initContainers" | "nodeSelector")
            | ("nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution") => {}
            ("metadata", "labels" | "annotations") | ("spec", "overhead") => merger.map(slot, value),
            ("spec" | "container", "resources") => resources::merge(merger, slot, value),
            ("container", "env" | "envFrom") => variables::merge(merger, slot, value, name),
            ("spec", "hostAliases") => lists::merge_host_aliases(merger, slot, value),
            ("securityContext", "capabilities") => lists::merge_capabilities(merger, slot, value),
            // Each of these is a union, so two of them cannot be mixed.
            ("securityContext", "seccompProfile" | "appArmorProfile") | ("spec", "schedulingGroup") => {
                merger.whole(slot, value)
            }
            ("lifecycle", "postStart" | "preStop") => merger.probe(slot, value),
            ("container", _) if PROBES.contains(&name) => merger.probe(slot, value),
            _ => match identity_of(parent, name) {
                Some(identity) => lists::merge(merger, slot, value, identity),
                None if value.is_object() => merger.object(slot, name, value),
                None => merger.whole(slot, value),
            },
        });
    }

    fn object(&mut self, slot: &mut Value, name: &str, template: &Value) {
        edit_object(slot, |own| entries(template).for_each(|(field, value)| self.field(own, name, field, value)));
    }

    fn map(&mut self, slot: &mut Value, template: &Value) {
        edit_object(slot, |own| entries(template).for_each(|(key, value)| self.map_entry(own, key, value)));
    }

    /// In a map an empty string is a value.
    pub fn map_entry(&mut self, own: &mut Object, key: &str, value: &Value) {
        if !value.is_null() {
            self.at_key(key, |merger| edit_field(own, key, |slot| merger.settle(!slot.is_null(), slot, value)));
        }
    }

    /// Two handlers cannot stand together, so only a winner that names none takes anything from the loser.
    fn probe(&mut self, slot: &mut Value, template: &Value) {
        let winners = if self.winner == Winner::Own { &*slot } else { template };
        if is_unset(slot) || has_handler(winners) {
            self.whole(slot, template)
        } else {
            self.object(slot, "", template)
        }
    }

    /// One side's value is taken as it is.
    pub fn whole(&mut self, slot: &mut Value, value: &Value) {
        self.settle(!is_unset(slot), slot, value);
    }

    fn settle(&mut self, is_set: bool, slot: &mut Value, value: &Value) {
        if is_set && self.winner == Winner::Own {
            self.keep(slot, value);
        } else if slot == value {
            self.note(value, Outcome::Present);
        } else if self.change(slot, Some(value)) {
            slot.clone_from(value);
        }
    }

    /// Notes that the own value stays in place of `value`.
    pub fn keep(&mut self, own: &Value, value: &Value) {
        if self.detail == Detail::Brief {
            return;
        }
        if covers(own, value) { self.note(value, Outcome::Present) } else { self.lose(value, self.path.clone()) }
    }

    /// Notes an addition here, and says whether to make it.
    pub fn set(&mut self, value: &Value) -> bool {
        self.change(&Value::Null, Some(value))
    }

    /// The same for a removal. What gives way to an Environment's overlay was only generated, and is not noted.
    pub fn remove(&mut self, before: &Value) -> bool {
        self.step == Step::Template || self.change(before, None)
    }

    fn change(&mut self, before: &Value, after: Option<&Value>) -> bool {
        let fenced = || self.vetoes.fence?.objection(&self.source, &self.path, self.step == Step::Remove);
        let mut veto = self.vetoes.find(&self.source, self.step, &self.path).cloned().or_else(fenced);
        if self.step != Step::Template && veto.is_none() {
            veto = self.vetoes.guard.and_then(|guard| guard.objection(&self.path, before, after));
            self.forced += usize::from(veto.is_none());
            if self.vetoes.most_forced.is_some_and(|most| self.forced > most) {
                return false;
            }
        }
        let (is_made, made) = (veto.is_none(), if after.is_some() { Outcome::Set } else { Outcome::Removed });
        self.note(after.unwrap_or(&Value::Null), veto.map_or(made, Outcome::Skipped));
        if let Some(note) = self.notes.last_mut().filter(|_| self.detail == Detail::Full && !before.is_null()) {
            note.before = Some(before.clone().into());
        }
        is_made
    }

    pub fn is_foreign(&self, entry: &Value) -> bool {
        self.vetoes.guard.is_some_and(|guard| guard.is_foreign(&self.path, entry))
    }

    /// Whether this layer's change at `path` will not be made, so that nothing need give way to it.
    pub fn is_vetoed(&self, path: &str) -> bool {
        self.vetoes.find(&self.source, self.step, path).is_some()
    }

    pub fn lose(&mut self, value: &Value, to: String) {
        self.note(value, Outcome::Lost { to });
    }

    pub fn note(&mut self, value: &Value, outcome: Outcome) {
        let value = match (self.detail, &outcome) {
            (Detail::Full, _) => value.clone(),
            (Detail::Brief, Outcome::Set | Outcome::Removed | Outcome::Skipped(_) | Outcome::Warned(_)) => Value::Null,
            (Detail::Brief, _) => return,
        };
        self.notes.push(Note { step: self.step, ..Note::new(self.source.clone(), self.path.clone(), value, outcome) });
    }

    /// Steps into a field of `own`.
    pub fn descend(&mut self, own: &mut Object, name: &str, work: impl FnOnce(&mut Self, &mut Value)) {
        self.at_field(name, |merger| edit_field(own, name, |slot| work(merger, slot)));
    }

    pub fn at_field<T>(&mut self, name: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        self.at(&[if self.path.is_empty() { "" } else { "." }, name], work)
    }

    pub fn at_key<T>(&mut self, key: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        self.at(&["[", key, "]"], work)
    }

    fn at<T>(&mut self, step: &[&str], work: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.path.len();
        self.path.extend(step.iter().copied());
        let result = work(self);
        self.path.truncate(length);
        result
    }
}
