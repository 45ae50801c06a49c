//! `env` and `envFrom`, whose order decides which entry counts and what `$(NAME)` expands to.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::fields::Merger;
use super::{Outcome, Winner, lists};
use crate::pod::{Identity, abridged, items, name_of};

/// The most of a pod's variable name that a note repeats.
const NAME_LIMIT: usize = 253;

/// The loser's entries come first, so that the winner's can use them and take precedence.
pub fn merge(merger: &mut Merger<'_>, slot: &mut Value, template: &Value, list: &str) {
    let identity = if list == "env" { Identity::Field("name") } else { Identity::WholeEntry };
    let own_count = items(slot).len();
    lists::merge(merger, slot, template, identity);
    let Value::Array(merged) = slot else { return };
    let loser_count = match merger.winner {
        Winner::Own => {
            merged.rotate_left(own_count);
            merged.len() - own_count
        }
        // Every entry was new, so they stand at the end and in their order.
        Winner::Template if merged.len() == own_count + items(template).len() => own_count,
        Winner::Template => {
            let ranked = items(template).iter().enumerate().rev();
            let ranks = BTreeMap::from_iter(ranked.map(|(rank, entry)| (identity.key(entry), rank)));
            let rank = |entry: &Value| ranks.get(identity.key(entry).as_ref()).copied();
            merged.sort_by_cached_key(rank);
            merged.partition_point(|entry| rank(entry).is_none())
        }
    };
    if merged[..loser_count].iter().any(|loser| references(loser).next().is_some()) {
        let order = expansion_order(merged, loser_count);
        warn_of_unexpanded(merger, merged, &order, loser_count);
        *merged = order.into_iter().map(|index| merged[index].take()).collect();
    }
}

/// A name that losers refer to.
#[derive(Default)]
struct AwaitedVariable {
    /// How many variables of that name have no place yet.
    unplaced: usize,
    losers: BTreeSet<usize>,
}

/// Kubernetes expands `$(NAME)` only from earlier variables, so a loser's that uses a later one moves to just after the
/// last of that name. Gives indices into `variables`, of which the losers are first.
fn expansion_order(variables: &[Value], loser_count: usize) -> Vec<usize> {
    let mut awaited: BTreeMap<&str, AwaitedVariable> = BTreeMap::new();
    for (index, loser) in variables[..loser_count].iter().enumerate() {
        for name in references(loser).filter(|name| *name != name_of(loser)) {
            awaited.entry(name).or_default().losers.insert(index);
        }
    }
    for variable in variables {
        awaited.get_mut(name_of(variable)).into_iter().for_each(|name| name.unplaced += 1);
    }
    let mut waits = vec![0_usize; variables.len()];
    awaited.values().filter(|name| name.unplaced > 0).flat_map(|name| &name.losers).for_each(|&at| waits[at] += 1);

    let (mut order, mut ready) = (Vec::with_capacity(variables.len()), BTreeSet::new());
    for reached in 0..variables.len() {
        ready.extend((waits[reached] == 0).then_some(reached));
        while let Some(index) = ready.pop_first() {
            order.push(index);
            let Some(name) = awaited.get_mut(name_of(&variables[index])) else { continue };
            name.unplaced -= 1;
            for &loser in name.losers.iter().filter(|_| name.unplaced == 0) {
                waits[loser] -= 1;
                ready.extend((waits[loser] == 0 && loser < reached).then_some(loser));
            }
        }
    }
    // What still waits refers to itself in a circle, which no order resolves.
    order.extend((0..loser_count).filter(|&loser| waits[loser] > 0));
    order
}

/// For each loser that has moved behind a winner that uses it, notes the first such winner.
fn warn_of_unexpanded(merger: &mut Merger<'_>, variables: &[Value], order: &[usize], loser_count: usize) {
    let mut to_come = BTreeSet::from_iter(variables[..loser_count].iter().map(name_of));
    for &index in order {
        let variable = &variables[index];
        if index >= loser_count {
            for name in references(variable).filter(|name| to_come.remove(name)) {
                let message = format!(
                    "$({name}) will not expand, since {name} stands behind the variables that it uses; \
                     put this variable after those"
                );
                let key = abridged(name_of(variable), NAME_LIMIT);
                merger.at_key(&key, |merger| merger.note(variable, Outcome::Warned(message)));
            }
        }
        to_come.remove(name_of(variable));
    }
}

fn references(variable: &Value) -> impl Iterator<Item = &str> {
    references_in(&variable["value"])
}

/// The names in a text's `$(NAME)`. `$$` is a literal dollar.
pub fn references_in(value: &Value) -> impl Iterator<Item = &str> {
    names_referred_to(value.as_str().unwrap_or_default())
}

pub fn names_referred_to(text: &str) -> impl Iterator<Item = &str> {
    // Few texts have a dollar, and each layer looks at every variable, so the slower search is set up only for those.
    let unescaped = text.contains('$').then_some(text).into_iter().flat_map(|text| text.split("$$"));
    unescaped.flat_map(|part| part.split("$(").skip(1)).filter_map(|rest| Some(rest.split_once(')')?.0))
}
