//! A removal or an override can break a part of the pod that no policy touched, by taking away what that needed. No
//! rule names such a change as a suspect, so it is found by merging again with fewer changes.

use std::collections::HashSet;

use serde_json::Value;

use super::pod::Pod;
use super::{Effort, Violation, check};
use crate::inventory::fingerprint;
use crate::merge::{Detail, Skip, Vetoes, Winner, merge_except};

/// Vetoes a forced change that brings a violation into `merged`, and says whether there was one.
pub fn veto(
    own: &impl Fn() -> Value,
    merged: &Pod<'_>,
    round: usize,
    effort: &mut Effort,
    vetoes: &mut Vetoes<'_>,
) -> bool {
    let forced = Vec::from_iter(merged.notes.iter().filter(|note| note.is_forced()));
    if forced.is_empty() {
        return false;
    }
    let mut violations_after = |changes: usize| {
        let (mut pod, mut found) = (own(), HashSet::new());
        vetoes.most_forced = Some(changes);
        let notes = merge_except(&mut pod, merged.layers, Winner::Own, vetoes, Detail::Brief);
        vetoes.most_forced = None;
        check(&Pod::new(&pod, merged.surroundings, &notes, merged.layers), &mut |it| _ = found.insert(likeness(&it)));
        found
    };
    let (before, mut new) = (violations_after(0), None);
    check(merged, &mut |found| new = new.take().or_else(|| (!before.contains(&likeness(&found))).then_some(found)));
    let Some(violation) = new else { return false };
    // It is absent after so many changes, and present after so many. Past the budget, all between the two go.
    let (mut absent, mut present) = (0, forced.len());
    while present - absent > 1 && effort.allows_care(round, merged.whole) {
        let middle = absent.midpoint(present);
        *if violations_after(middle).contains(&likeness(&violation)) { &mut present } else { &mut absent } = middle;
    }
    let skip = Skip::new(violation.reason, &violation.message);
    forced[absent..present].iter().for_each(|change| vetoes.add(change, skip.clone()));
    true
}

fn likeness(violation: &Violation) -> u64 {
    fingerprint(&(violation.reason, &violation.suspects, &violation.message))
}
