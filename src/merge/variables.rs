//! `env` and `envFrom`, whose order decides which entry counts and what `$(NAME)` expands to.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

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
        let precedences = match merger.winner {
            // A policy may list its variables in any order.
            Winner::Own => needed_to_expand(merged, loser_count, 0..merged.len()),
            Winner::Template => [
                needed_to_expand(merged, loser_count, loser_count..merged.len()),
                needed_to_keep_values(&merged[..loser_count]),
            ]
            .concat(),
        };
        let order = order_that_meets(merged.len(), precedences);
        warn_of_unexpanded(merger, merged, &order, loser_count);
        *merged = order.into_iter().map(|index| merged[index].take()).collect();
    }
}

/// Two positions in a list of variables, of which the first must come before the second.
type Precedence = (usize, usize);

/// Kubernetes expands `$(NAME)` only from earlier variables, so a loser that uses one of the `sources` must follow the
/// last of that name.
fn needed_to_expand(variables: &[Value], loser_count: usize, sources: Range<usize>) -> Vec<Precedence> {
    let last_of = BTreeMap::from_iter(sources.map(|index| (name_of(&variables[index]), index)));
    let mut precedences = Vec::new();
    for (index, loser) in variables[..loser_count].iter().enumerate() {
        let used = references(loser).filter(|name| *name != name_of(loser)).filter_map(|name| last_of.get(name));
        precedences.extend(used.map(|source| (*source, index)));
    }
    precedences
}

/// A container's own variables keep their values only if some stay in their order. In `C=x, B=$(C), C=y`, B must stay
/// behind the first C, and the second C behind both.
fn needed_to_keep_values(variables: &[Value]) -> Vec<Precedence> {
    let mut precedences = Vec::new();
    let mut latest_of = BTreeMap::new();
    let mut users_of: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, variable) in variables.iter().enumerate() {
        let name = name_of(variable);
        let mut earlier = users_of.remove(name).unwrap_or_default();
        for used in references(variable).filter(|used| *used != name) {
            earlier.extend(latest_of.get(used));
            users_of.entry(used).or_default().push(index);
        }
        earlier.extend(latest_of.insert(name, index));
        precedences.extend(earlier.into_iter().map(|earlier| (earlier, index)));
    }
    precedences
}

/// Gives the positions up to `count` in their order, except that each moves to just after the last that must precede it.
fn order_that_meets(count: usize, precedences: Vec<Precedence>) -> Vec<usize> {
    let (mut waits, mut followers) = (vec![0_usize; count], vec![Vec::new(); count]);
    for (first, second) in precedences {
        waits[second] += 1;
        followers[first].push(second);
    }
    let (mut order, mut ready) = (Vec::with_capacity(count), BTreeSet::new());
    for reached in 0..count {
        ready.extend((waits[reached] == 0).then_some(reached));
        while let Some(index) = ready.pop_first() {
            order.push(index);
            for &follower in &followers[index] {
                waits[follower] -= 1;
                ready.extend((waits[follower] == 0 && follower < reached).then_some(follower));
            }
        }
    }
    // What still waits refers to itself in a circle, which no order resolves.
    order.extend((0..count).filter(|&index| waits[index] > 0));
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
                    "$({name}) will not expand, since {name} uses other variables and so stands after them; \
                     move this variable after those too"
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
