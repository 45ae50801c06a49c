//! A merge's notes as rows: what became of each field, and why.

use serde_json::Value;

use super::display::{Fate, Row};
use crate::admission::Tailored;
use crate::cli::wording;
use crate::merge::{Note, Outcome, Step, source_of};
use crate::pod::{ContainerList, is_within, items};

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
        let path = wording::path(&note.path).to_owned();
        let before = note.before.as_ref().map(|before| wording::value(&note.path, before));
        // A removal has no value of its own.
        let value = if note.value.is_null() {
            before.clone().unwrap_or_default()
        } else {
            wording::value(&note.path, &note.value)
        };
        let (fate, value, reason) = match &note.outcome {
            Outcome::Set if is_container(&path) => (Fate::Added, value, None),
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
        Row { fate, path, value, whole, reason }
    }

    fn why_unused(self, note: &Note) -> &'static str {
        let is_passed_over = |list: &ContainerList| {
            note.path == format!("spec.{}[{}]", list.field, list.every)
                && !items(&self.pod["spec"][list.field]).is_empty()
        };
        match ContainerList::BOTH.iter().any(is_passed_over) {
            true => "matchContainers or excludeContainers leaves it no container",
            false => "the pod has no such container",
        }
    }

    /// What the pod has at a note's path, in words.
    pub fn value_at(self, path: &str) -> String {
        wording::look_up(self.pod, path).map(|value| wording::value(path, value)).unwrap_or_default()
    }

    /// Of a container's amounts, only a LimitRange's are neither in the pod nor follow from its limit.
    fn is_limit_ranges(self, path: &str) -> bool {
        let limit = path.replace(".requests[", ".limits[");
        limit.contains("].resources.limits[") && [path, &limit].iter().all(|path| self.value_at(path).is_empty())
    }

    /// Such as "the pod has debug", or "platform sets resources.requests[memory] 1Gi".
    fn winner(self, loser: &Note, to: &str) -> String {
        let insists = |note: &&Note| note.step == Step::Override && note.outcome == Outcome::Present && note.path == to;
        let insisting = || self.notes.iter().find(insists).filter(|_| loser.step == Step::Override);
        let who = match source_of(self.notes, to).or_else(|| insisting().map(|note| &*note.source)) {
            None if self.is_limit_ranges(to) => return "a LimitRange gives its default first".to_owned(),
            None => "the pod has".to_owned(),
            Some(source) if source == &*loser.source => "another of its entries sets".to_owned(),
            Some(source) => format!("{source} sets"),
        };
        let shared_container = to.split_once("].").filter(|(entry, _)| loser.path.starts_with(&format!("{entry}].")));
        let place = if to == loser.path { "" } else { shared_container.map_or(wording::path(to), |(_, field)| field) };
        let what = format!("{place} {}", self.value_at(to));
        format!("{who} {}", if what == " " { "its own" } else { what.trim() })
    }
}

fn is_container(path: &str) -> bool {
    let name = ContainerList::BOTH.iter().find_map(|list| path.strip_prefix(list.field)?.strip_prefix('['));
    name.is_some_and(|name| name.find(']') == Some(name.len() - 1))
}

/// Puts what needs attention first, and gives a container that is added whole one row.
pub fn arrange(mut rows: Vec<Row>) -> Vec<Row> {
    let is_whole = |row: &mut Row| is_container(&row.path) && matches!(row.fate, Fate::Added | Fate::Missing);
    let mut containers = Vec::from_iter(rows.extract_if(.., is_whole));
    for container in &mut containers {
        let fate = if container.fate == Fate::Added { Fate::Set } else { Fate::Missing };
        let parts =
            Vec::from_iter(rows.extract_if(.., |row| row.fate == fate && is_within(&row.path, &container.path)));
        let field = |row: &Row| row.path[container.path.len()..].split(['.', '[']).nth(1).map(str::to_owned);
        let mut fields = Vec::from_iter(parts.iter().filter_map(field));
        fields.sort();
        fields.dedup();
        if !fields.is_empty() {
            container.value = format!("{}, with {}", container.value, fields.join(", "));
        }
    }
    rows.append(&mut containers);
    rows.sort_by_key(|row| row.fate);
    rows
}
