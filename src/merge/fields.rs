//! The walk over a template's fields, and the rules for everything but lists, resources and containers.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::{
    ChangeKind, Detail, Layer, MergeOptions, Note, Outcome, ProposedChange, Skip, Step, Tier, Winner, lists, resources,
    variables, volumes,
};
use crate::pod::{
    Object, PROBES, PodPath, covers, edit_field, edit_object, entries, identity_of, is_map_field, is_unset,
};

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
    pub path: PodPath,
    pub notes: Vec<Note>,
    /// The names of the containers that layers have added.
    pub added: Vec<String>,
    /// Among many layers: by a list's path, its length and the identities in it, while templates only add to it.
    pub indexes: Option<HashMap<PodPath, (usize, HashSet<String>)>>,
    pub options: MergeOptions<'a>,
    /// How many forced changes have been made.
    forced: usize,
}

impl<'a> Merger<'a> {
    pub fn new(winner: Winner, options: MergeOptions<'a>) -> Self {
        Self {
            winner,
            step: Step::Template,
            tier: None,
            source: Arc::default(),
            path: PodPath::with_capacity(128),
            notes: Vec::new(),
            added: Vec::new(),
            indexes: None,
            options,
            forced: 0,
        }
    }

    pub fn takes(&self, layer: &Layer<'_>) -> bool {
        self.tier.is_none_or(|tier| tier == layer.tier)
    }

    /// Why the layer being merged must not make this edit here.
    pub fn objection(&self, edit: ChangeKind<'_>) -> Option<Skip> {
        let attempt = ProposedChange { source: &self.source, step: self.step, path: &self.path, edit };
        self.options.guards.iter().find_map(|guard| guard.objection(&attempt))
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
            ("metadata" | "spec", _) if is_map_field(name) => merger.map(slot, value),
            ("spec" | "container", "resources") => resources::merge(merger, slot, value),
            ("container", "env" | "envFrom") => variables::merge(merger, slot, value, name),
            ("spec", "volumes") => volumes::merge(merger, slot, value),
            ("container", "volumeMounts") => lists::merge_mounts(merger, slot, value),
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
            self.at_key(key, |merger| edit_field(own, key, |slot| merger.set_or_keep(!slot.is_null(), slot, value)));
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
        self.set_or_keep(!is_unset(slot), slot, value);
    }

    fn set_or_keep(&mut self, is_set: bool, slot: &mut Value, value: &Value) {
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
        if self.options.detail == Detail::Brief {
            return;
        }
        if covers(own, value) { self.note(value, Outcome::Present) } else { self.lose(value, self.path.clone()) }
    }

    /// Notes an addition here, and says whether to make it.
    pub fn set(&mut self, value: &Value) -> bool {
        self.change(&Value::Null, Some(value))
    }

    /// The same for an `env` entry that builds on the `own` one, which is null if there is none.
    pub fn extend(&mut self, own: &Value, value: &Value) -> bool {
        let is_made = self.change(own, Some(value));
        self.notes.last_mut().filter(|_| is_made).into_iter().for_each(|note| note.is_extension = true);
        is_made
    }

    /// The same for a removal. What gives way to an Environment's overlay was only generated, and is not noted.
    pub fn remove(&mut self, before: &Value) -> bool {
        self.step == Step::Template || self.change(before, None)
    }

    fn change(&mut self, before: &Value, after: Option<&Value>) -> bool {
        let edit = if after.is_some() { ChangeKind::Set(before) } else { ChangeKind::Remove(before) };
        let veto =
            self.options.vetoes.find(&self.source, self.step, &self.path).cloned().or_else(|| self.objection(edit));
        let is_made = veto.is_none();
        if is_made && self.step != Step::Template {
            self.forced += 1;
            if self.options.most_forced.is_some_and(|most| self.forced > most) {
                return false;
            }
        }
        let made = if after.is_some() { Outcome::Set } else { Outcome::Removed };
        self.note(after.unwrap_or(&Value::Null), veto.map_or(made, Outcome::Skipped));
        if self.options.detail == Detail::Full
            && !before.is_null()
            && let Some(note) = self.notes.last_mut()
        {
            note.before = Some(before.clone().into());
        }
        is_made
    }

    /// Whether this layer's change at `path` will not be made, so that nothing need give way to it.
    pub fn is_vetoed(&self, path: &PodPath) -> bool {
        self.options.vetoes.find(&self.source, self.step, path).is_some()
    }

    pub fn lose(&mut self, value: &Value, to: PodPath) {
        self.note(value, Outcome::Lost { to });
    }

    pub fn note(&mut self, value: &Value, outcome: Outcome) {
        let value = match (self.options.detail, &outcome) {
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
        let length = self.path.step_to_field(name);
        let result = work(self);
        self.path.step_back(length);
        result
    }

    pub fn at_key<T>(&mut self, key: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.path.step_to_key(key);
        let result = work(self);
        self.path.step_back(length);
        result
    }
}
