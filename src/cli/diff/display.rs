//! An edit's outcome: for people with equal changes grouped, and for programs one workload at a time.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use console::style;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Problem, WorkloadChange};
use crate::cli::output::{clean, table};
use crate::cli::wording::{self, count};
use crate::pod::{Difference, InContainer, PodPath, items as entries_of, name_of};

/// How many workloads of a group are named.
const NAMED: usize = 2;

fn changed(outcomes: &[WorkloadChange]) -> impl Iterator<Item = &WorkloadChange> {
    outcomes.iter().filter(|outcome| !outcome.changes.is_empty())
}

pub fn items(outcomes: &[WorkloadChange]) -> Vec<Value> {
    let change = |Difference { path, old, new }: &Difference| {
        let fields = [("path", path.short().to_string().into()), ("old", old.clone()), ("new", new.clone())];
        Value::from_iter(fields.into_iter().filter(|(_, value)| !value.is_null()))
    };
    let in_words = |problem: &Problem| match problem {
        Problem::Refused(words) => format!("it could not make a pod: {}", clean(words)),
        Problem::Lack(sentence) => clean(sentence).into_owned(),
    };
    let item = |WorkloadChange { key, changes, problems, .. }: &WorkloadChange| {
        json!({
            "kind": key.kind.name,
            "namespace": key.namespace,
            "name": key.name,
            "changes": Value::from_iter(changes.iter().map(change)),
            "problems": Value::from_iter(problems.iter().map(in_words)),
        })
    };
    changed(outcomes).map(item).collect()
}

pub fn text(outcomes: &[WorkloadChange]) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for outcome in changed(outcomes) {
        groups.entry(lines(outcome)).or_default().push(format!("{}/{}", outcome.key.namespace, outcome.key));
    }
    let problems =
        changed(outcomes).flat_map(|it| it.problems.iter().map(|problem| (problem, &it.key.namespace))).counts();
    let workloads = |number| count(number, "workload", "workloads");
    let all = workloads(outcomes.len());
    let namespaces = count(changed(outcomes).unique_by(|it| &it.key.namespace).count(), "namespace", "namespaces");
    let heading = match changed(outcomes).count() {
        0 => format!("0 of {all} change"),
        1 => format!("1 of {all} changes, in {namespaces}"),
        number => format!("{number} of {all} change, in {namespaces}"),
    };
    let mut text = format!("{}\n", style(heading).bold());
    for (lines, names) in groups.into_iter().sorted_by_key(|(_, names)| Reverse(names.len())) {
        text += &format!("\n{}: {}\n", workloads(names.len()), clean(&wording::first_of(&names, NAMED)));
        text += &table(&Vec::from_iter(lines.iter().map(Line::cells)));
    }
    text += if problems.is_empty() { "" } else { "\n" };
    for ((problem, namespace), number) in problems.into_iter().sorted() {
        let line = match problem {
            Problem::Refused(words) => format!("{} in {namespace} could not make a pod: {words}", workloads(number)),
            Problem::Lack(sentence) => sentence.clone(),
        };
        text += &format!("{}\n", style(clean(&line)).red());
    }
    text
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    path: PodPath,
    /// As JSON, so that values which are shown cut short still group apart.
    whole: [String; 2],
    shown: [Option<String>; 2],
}

/// A change that all of a list's containers share stands once, with `*` for their names.
fn lines(WorkloadChange { changes, pods, .. }: &WorkloadChange) -> BTreeSet<Line> {
    let all = std::collections::HashSet::<_>::from_iter(changes);
    let generalised = |change: &Difference| {
        let InContainer { list, rest, .. } = change.path.in_container().filter(|place| !place.rest.is_empty())?;
        let is_kept = |name: &&str| entries_of(&pods.new["spec"][list.field]).iter().any(|it| name_of(it) == *name);
        let mut names = entries_of(&pods.old["spec"][list.field]).iter().map(name_of).filter(is_kept);
        let in_container = |name| PodPath::container(list, name).field(rest);
        names
            .all(|name| all.contains(&Difference { path: in_container(name), ..change.clone() }))
            .then(|| in_container("*"))
    };
    let line = |change: &Difference| {
        let (path, values) = (generalised(change).unwrap_or_else(|| change.path.clone()), [&change.old, &change.new]);
        let in_words =
            |value: &Value| wording::value(&path, value.get("image").filter(|it| it.is_string()).unwrap_or(value));
        Line {
            whole: values.map(Value::to_string),
            shown: values.map(|it| (!it.is_null()).then(|| in_words(it))),
            path,
        }
    };
    changes.iter().map(line).collect()
}

impl Line {
    fn cells(&self) -> Vec<String> {
        let (sign, value) = match &self.shown {
            [Some(old), Some(new)] => (style("~").yellow(), format!("{old} -> {new}")),
            [Some(old), None] => (style("-").red(), old.clone()),
            [None, Some(new)] => (style("+").green(), new.clone()),
            // A Secret's content is never shown.
            [None, None] => (style("~").yellow(), "new content".to_owned()),
        };
        vec![format!("  {sign} {}", clean(&self.path.short())), value]
    }
}
