//! A merge's notes as rows: what became of each field, and why.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::Value;

use super::display::{Fate, Row};
use crate::admission::Tailored;
use crate::cli::wording;
use crate::merge::{Note, Outcome, Step, source_of};
use crate::pod::extension::Extension;
use crate::pod::{ContainerList, PodPath, items};

/// How the reason begins when an entry of a policy loses to a more specific one.
pub const LOST_TO_ITSELF: &str = "another of its entries sets";

/// One merge's notes, and the pod that it gave.
#[derive(Clone, Copy)]
pub struct Account<'a> {
    pub notes: &'a [Note],
    pub pod: &'a Value,
}

impl<'a> Account<'a> {
    pub fn of(tailored: &'a Tailored) -> Self {
        Self { notes: &tailored.notes, pod: &tailored.pod }
    }

    pub fn notes_of(self, source: &'a str) -> impl Iterator<Item = &'a Note> {
        self.notes.iter().filter(move |note| &*note.source == source)
    }

    pub fn rows(self, source: &'a str) -> Vec<Row> {
        arrange(self.notes_of(source).map(|note| self.row(note)).collect())
    }

    pub fn row(self, note: &Note) -> Row {
        let path = note.path.short();
        let before = note.before.as_ref().map(|before| wording::value(&note.path, before));
        // A removal has no value of its own.
        let value = if note.value.is_null() {
            before.clone().unwrap_or_default()
        } else {
            wording::value(&note.path, &note.value)
        };
        let (fate, value, reason) = match &note.outcome {
            Outcome::Set if path.as_container().is_some() => (Fate::Added, value, None),
            Outcome::Set if note.is_extension && Extension::of(&note.value).is_some() => (
                Fate::Extended,
                value,
                Some(before.map_or("the container has it from envFrom".to_owned(), |it| format!("was {it}"))),
            ),
            Outcome::Set if note.is_forced() && before.is_some() => {
                (Fate::Replaced, value, before.map(|it| format!("was {it}")))
            }
            Outcome::Removed => (Fate::Removed, value, None),
            Outcome::Set => (Fate::Set, value, None),
            Outcome::Present => (Fate::Same, value, None),
            Outcome::Lost { to } => (Fate::Lost, value, Some(self.winner(note, to))),
            Outcome::Unused => (Fate::Unused, String::new(), Some(self.why_unused(note).to_owned())),
            Outcome::Skipped(skip) => (Fate::Skipped, value, Some(skip.message.clone())),
            Outcome::Warned(message) => (Fate::Same, value, Some(message.clone())),
        };
        let whole = note.before.as_deref().filter(|_| note.value.is_null()).unwrap_or(&note.value).clone();
        Row { fate, path, value, whole, reason, code: note.skip().map(|skip| skip.reason) }
    }

    fn why_unused(self, note: &Note) -> &'static str {
        let is_passed_over = |list: &ContainerList| {
            note.path == PodPath::container(*list, list.every) && !items(&self.pod["spec"][list.field]).is_empty()
        };
        match ContainerList::BOTH.iter().any(is_passed_over) {
            true => "no container passes matchContainers and excludeContainers",
            false => "the pod has no such container",
        }
    }

    /// What the pod has at a note's path, in words.
    pub fn value_at(self, path: &PodPath) -> String {
        path.value_in(self.pod).map(|value| wording::value(path, value)).unwrap_or_default()
    }

    /// Of a container's amounts, only a LimitRange's are neither in the pod nor follow from its limit.
    fn is_limit_ranges(self, path: &PodPath) -> bool {
        let Some(place) = path.in_container() else { return false };
        let limits = PodPath::container(place.list, place.name).field("resources.limits");
        place.amount().is_some_and(|(_, resource)| {
            [path, &limits.key(resource)].iter().all(|path| self.value_at(path).is_empty())
        })
    }

    /// Such as "the pod has debug", or "platform sets resources.requests[memory] 1Gi".
    fn winner(self, loser: &Note, to: &PodPath) -> String {
        let inside = |path: &PodPath| path.in_container().map(|place| PodPath::from(place.rest)).unwrap_or_default();
        if let (Some(_), Some(config_map)) = (inside(&loser.path).key_in("env"), inside(to).key_in("envFrom")) {
            return format!("the pod takes it from the ConfigMap {config_map}");
        }
        let insists =
            |note: &&Note| note.step == Step::Override && note.outcome == Outcome::Present && note.path == *to;
        let insisting = || self.notes.iter().find(insists).filter(|_| loser.step == Step::Override);
        let who = match source_of(self.notes, to).or_else(|| insisting().map(|note| &*note.source)) {
            None if self.is_limit_ranges(to) => return "a LimitRange gives its default first".to_owned(),
            None => "the pod has".to_owned(),
            Some(source) if source == &*loser.source => LOST_TO_ITSELF.to_owned(),
            Some(source) => format!("{source} sets"),
        };
        let place = match to.in_container() {
            _ if *to == loser.path => PodPath::default(),
            Some(place) if !place.rest.is_empty() && to.first_entry() == loser.path.first_entry() => place.rest.into(),
            _ => to.short(),
        };
        let what = format!("{place} {}", self.value_at(to));
        format!("{who} {}", if what == " " { "its own" } else { what.trim() })
    }
}

/// Puts what needs attention first, and gives a container that is added whole one row.
pub fn arrange(rows: Vec<Row>) -> Vec<Row> {
    let mut rows = with_warnings_joined(rows);
    let is_whole = |row: &mut Row| row.path.as_container().is_some() && matches!(row.fate, Fate::Added | Fate::Missing);
    let mut containers = Vec::from_iter(rows.extract_if(.., is_whole));
    for container in &mut containers {
        let fate = if container.fate == Fate::Added { Fate::Set } else { Fate::Missing };
        let parts = Vec::from_iter(rows.extract_if(.., |row| row.fate == fate && row.path.is_within(&container.path)));
        let field = |row: &Row| row.path.in_container().map(|place| place.field().to_owned());
        let fields = Vec::from_iter(parts.iter().filter_map(field).sorted().dedup());
        if !fields.is_empty() {
            container.value = format!("{}, with {}", container.value, fields.join(", "));
        }
    }
    rows.append(&mut containers);
    rows.sort_by_key(|row| row.fate);
    rows
}

/// Moves each warning into the row of its field. Alone it has the fate `same`, as if the pod had the value already.
fn with_warnings_joined(rows: Vec<Row>) -> Vec<Row> {
    let mut joined: Vec<Row> = Vec::new();
    let mut positions: HashMap<PodPath, usize> = HashMap::new();
    for row in rows {
        match (positions.get(&row.path), &row.reason) {
            (Some(&position), Some(warning)) if row.fate == Fate::Same => {
                let reason = &mut joined[position].reason;
                *reason = Some(reason.take().map_or_else(|| warning.clone(), |first| format!("{first}; {warning}")));
            }
            _ => {
                positions.insert(row.path.clone(), joined.len());
                joined.push(row);
            }
        }
    }
    joined
}
