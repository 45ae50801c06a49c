//! A removal or an override can break a part of the pod that no policy touched, by taking away what that needed. No
//! rule names such a change as a suspect, so it is found by merging again with fewer changes.

use std::collections::HashSet;

use super::pod::MergedPod;
use super::{Effort, MergeResult, ValidMerge, Violation, check};
use crate::inventory::fingerprint;
use crate::merge::{Detail, Skip, Vetoes};

/// Vetoes a forced change that brings a violation into `merged`, and says whether there was one.
pub fn veto(merge: &ValidMerge, merged: &MergedPod, round: usize, effort: &mut Effort, vetoes: &mut Vetoes) -> bool {
    let forced = Vec::from_iter(merged.notes.iter().filter(|note| note.is_forced()));
    if forced.is_empty() {
        return false;
    }
    let violations_after = |changes: usize| {
        let MergeResult { pod, notes } = merge.once(vetoes, Detail::Brief, Some(changes));
        let mut found = HashSet::new();
        let trial = MergedPod::new(&pod, merged.context, &notes, merged.layers);
        check(&trial, merged.notes, &mut |violation| _ = found.insert(dedup_key(&violation)));
        found
    };
    let before = violations_after(0);
    let mut first_new = None;
    check(merged, merged.notes, &mut |violation| {
        if first_new.is_none() && !before.contains(&dedup_key(&violation)) {
            first_new = Some(violation);
        }
    });
    let Some(violation) = first_new else { return false };
    // It is absent after so many changes, and present after so many. Past the budget, all between the two go.
    let (mut absent, mut present) = (0, forced.len());
    while present - absent > 1 && effort.allows_care(round, merged.whole) {
        let middle = absent.midpoint(present);
        *if violations_after(middle).contains(&dedup_key(&violation)) { &mut present } else { &mut absent } = middle;
    }
    let skip = Skip::new(violation.reason, &violation.message);
    forced[absent..present].iter().for_each(|change| vetoes.add(change, skip.clone()));
    true
}

fn dedup_key(violation: &Violation) -> u64 {
    fingerprint(&(violation.reason, &violation.suspects, &violation.message))
}
