//! An edit's outcome: for people with equal changes grouped, and for programs one workload at a time.

use std::collections::{BTreeMap, BTreeSet};

use console::style;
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
    let item = |WorkloadChange { key, target, changes, problems, .. }: &WorkloadChange| {
        json!({
            "kind": target.kind.name,
            "namespace": key.namespace,
            "name": key.name,
            "changes": Value::from_iter(changes.iter().map(change)),
            "problems": Value::from_iter(problems.iter().map(in_words)),
        })
    };
    changed(outcomes).map(item).collect()
}

pub fn text(outcomes: &[WorkloadChange]) -> String {
    let (mut groups, mut problems) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, usize>::new());
    for outcome in changed(outcomes) {
        groups.entry(lines(outcome)).or_default().push(format!("{}/{}", outcome.key.namespace, outcome.target));
        outcome
            .problems
            .iter()
            .for_each(|problem| *problems.entry((problem, &outcome.key.namespace)).or_default() += 1);
    }
    let (number, all) = (changed(outcomes).count(), count(outcomes.len(), "workload", "workloads"));
    let namespaces =
        count(BTreeSet::from_iter(changed(outcomes).map(|it| &it.key.namespace)).len(), "namespace", "namespaces");
    let heading = match number {
        0 => format!("0 of {all} change"),
        1 => format!("1 of {all} changes, in {namespaces}"),
        _ => format!("{number} of {all} change, in {namespaces}"),
    };
    let mut text = format!("{}\n", style(heading).bold());
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
    for (lines, names) in groups {
        let more = (names.len() > NAMED).then(|| format!("and {} more", names.len() - NAMED));
        let named = Vec::from_iter(names.iter().take(NAMED).cloned().chain(more)).join(", ");
        text += &format!("\n{}: {}\n", count(names.len(), "workload", "workloads"), clean(&named));
        text += &table(&Vec::from_iter(lines.iter().map(Line::cells)));
    }
    text += if problems.is_empty() { "" } else { "\n" };
    for ((problem, namespace), number) in problems {
        let line = match problem {
            Problem::Refused(words) => {
                format!("{} in {namespace} could not make a pod: {words}", count(number, "workload", "workloads"))
            }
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
            [None, new] => (style("+").green(), new.clone().unwrap_or_default()),
        };
        vec![format!("  {sign} {}", clean(&self.path.short())), value]
    }
}
