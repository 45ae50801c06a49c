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
use crate::pod::{Difference, InContainer, PodPath, items as entries_of, name_of, set_field};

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
        Problem::Lack(sentence) | Problem::Skipped(sentence) => clean(sentence).into_owned(),
    };
    let item = |WorkloadChange { key, changes, problems, spared, is_in_share, .. }: &WorkloadChange| {
        let mut item = json!({
            "kind": key.kind.name,
            "namespace": key.namespace,
            "name": key.name,
            "changes": Value::from_iter(changes.iter().map(change)),
            "problems": Value::from_iter(problems.iter().map(in_words)), });
        set_field(&mut item, "skipped", json!(spared));
        set_field(&mut item, "inShare", json!(is_in_share));
        item
    };
    outcomes
        .iter()
        .filter(|it| !it.changes.is_empty() || !it.problems.is_empty() || !it.spared.is_empty())
        .map(item)
        .collect()
}

/// What a person is told, in whole sentences.
pub struct DiffSummary {
    pub heading: String,
    /// The workloads with equal changes, the most first: who they are, and a line for each change.
    pub groups: Vec<(String, Vec<Line>)>,
    pub problems: Vec<String>,
    /// What is worth knowing, and is no problem.
    pub remarks: Vec<String>,
}

fn workloads(number: usize) -> String {
    count(number, "workload", "workloads")
}

fn address(outcome: &WorkloadChange) -> String {
    format!("{}/{}", outcome.key.namespace, outcome.key)
}

impl DiffSummary {
    pub fn of(outcomes: &[WorkloadChange]) -> Self {
        let all = workloads(outcomes.len());
        let namespaces = count(changed(outcomes).unique_by(|it| &it.key.namespace).count(), "namespace", "namespaces");
        let heading = match changed(outcomes).count() {
            0 => format!("0 of {all} change"),
            1 => format!("1 of {all} changes, in {namespaces}"),
            number => format!("{number} of {all} change, in {namespaces}"),
        };
        let named = |names: &[String]| format!("{}: {}", workloads(names.len()), wording::first_of(names, NAMED));
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        changed(outcomes).for_each(|outcome| groups.entry(lines(outcome)).or_default().push(address(outcome)));
        let groups = groups.into_iter().sorted_by_key(|(_, names)| Reverse(names.len()));

        let problems = outcomes
            .iter()
            .flat_map(|it| it.problems.iter().map(move |problem| ((problem, &it.key.namespace), address(it))));
        let problems =
            problems.into_group_map().into_iter().sorted().map(|((problem, namespace), names)| match problem {
                Problem::Refused(words) => {
                    format!("{} in {namespace} could not make a pod: {words}", workloads(names.len()))
                }
                Problem::Lack(sentence) => sentence.clone(),
                Problem::Skipped(warning) => format!("{warning} ({})", named(&names)),
            });
        let spared =
            outcomes.iter().flat_map(|it| it.spared.iter().map(move |warning| (warning, address(it)))).into_group_map();
        let mut remarks = Vec::from_iter(
            spared.into_iter().sorted().map(|(warning, names)| format!("{warning} ({})", named(&names))),
        );
        if changed(outcomes).any(|it| it.is_in_share.is_some()) {
            let names = Vec::from_iter(changed(outcomes).filter(|it| it.is_in_share == Some(true)).map(address));
            let share = if names.is_empty() { "none of them".to_owned() } else { named(&names) };
            remarks.push(format!("the edit is staged, and for now reaches {share}"));
        }
        Self {
            heading,
            groups: groups.map(|(lines, names)| (named(&names), lines.into_iter().collect())).collect(),
            problems: problems.collect(),
            remarks,
        }
    }

    pub fn text(&self) -> String {
        let mut text = format!("{}\n", style(&self.heading).bold());
        for (who, lines) in &self.groups {
            text += &format!("\n{}\n{}", clean(who), table(&Vec::from_iter(lines.iter().map(Line::cells))));
        }
        text += if self.problems.is_empty() && self.remarks.is_empty() { "" } else { "\n" };
        text.extend(self.remarks.iter().map(|remark| format!("{}\n", clean(remark))));
        text.extend(self.problems.iter().map(|problem| format!("{}\n", style(clean(problem)).red())));
        text
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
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
    pub fn cells(&self) -> Vec<String> {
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
