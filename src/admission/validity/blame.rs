//! Chooses which change to give up for each violation.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;

use super::Violation;
use crate::merge::{Fence, Layer, Note, Skip, Step, Vetoes};
use crate::pod::PodPath;

/// The indices of the notes behind one suspect.
type SuspectNotes = Vec<usize>;

/// The violations for which one merge's changes are to blame. A pod can bring any number of its own, so those are not kept.
pub struct Blame<'a> {
    notes: &'a [Note],
    layers: &'a [Layer<'a>],
    fence: &'a Fence,
    /// The index of each change that was made, by its path. Most merges have no violation, and never need it.
    changes: Option<ChangesByPath<'a>>,
    cases: Vec<BlamedViolation>,
    /// What mends a case mends any other with the same choices.
    seen: HashSet<Vec<SuspectNotes>>,
}

struct BlamedViolation {
    skip: Skip,
    /// Those to give up first come first.
    choices: Vec<SuspectNotes>,
}

impl<'a> Blame<'a> {
    pub fn new(notes: &'a [Note], layers: &'a [Layer<'a>], fence: &'a Fence) -> Self {
        Self { notes, layers, fence, changes: None, cases: Vec::new(), seen: HashSet::new() }
    }

    /// Says whether a change is among its suspects.
    pub fn add(&mut self, violation: &Violation) -> bool {
        let changes = self.changes.get_or_insert_with(|| ChangesByPath::of(self.notes));
        let choices = violation.suspects.iter().map(|suspect| changes.behind(suspect));
        let mut choices = Vec::from_iter(choices.filter(|choice| !choice.is_empty()));
        choices.sort_by_cached_key(|choice| Reverse(self.rank(choice)));
        let is_blamed = !choices.is_empty();
        if is_blamed && self.seen.insert(choices.clone()) {
            self.cases.push(BlamedViolation { skip: Skip::new(violation.reason, &violation.message), choices });
        }
        is_blamed
    }

    pub fn is_empty(&self) -> bool {
        self.cases.is_empty()
    }

    /// Adds vetoes that mend every case: with care the weakest suspect of each, and without it all of them.
    pub fn veto(mut self, with_care: bool, vetoes: &mut Vetoes) {
        let mut cases = std::mem::take(&mut self.cases);
        // What must go in any case goes first, then the clashes among strong policies: either can end a weaker one's.
        cases.sort_by_cached_key(|case| (case.choices.len() > 1, self.rank(&case.choices[0])));
        let mut vetoed = HashSet::new();
        for BlamedViolation { skip, choices } in cases {
            let is_gone = |&index: &usize| self.notes[index].path.and_ancestors().any(|path| vetoed.contains(path));
            if choices.iter().any(|choice| choice.iter().all(is_gone)) {
                continue;
            }
            // Or a team could have a cluster policy's change given up, by making the pod costly.
            let yielding = choices.iter().take_while(|choice| !self.is_upheld(choice)).count();
            let count = if with_care {
                1
            } else if yielding > 0 {
                yielding
            } else {
                choices.len()
            };
            for note in choices.into_iter().take(count).flatten().map(|index| &self.notes[index]) {
                vetoes.add(note, skip.clone());
                vetoed.insert(&*note.path);
            }
        }
    }

    /// That of the strongest step and layer in it: the lower is the stronger.
    fn rank(&self, choice: &SuspectNotes) -> (bool, Option<(Step, usize)>) {
        let rank = |note: &Note| Some((note.step, self.layers.iter().position(|layer| layer.source == note.source)?));
        (!self.is_upheld(choice), choice.iter().filter_map(|&index| rank(&self.notes[index])).min())
    }

    fn is_upheld(&self, choice: &SuspectNotes) -> bool {
        choice.iter().any(|&index| self.fence.upholds(&self.notes[index]))
    }
}

/// The index of the last change at each path.
pub struct ChangesByPath<'a>(BTreeMap<&'a PodPath, usize>);

impl<'a> ChangesByPath<'a> {
    pub fn of(notes: &'a [Note]) -> Self {
        let made = notes.iter().enumerate().filter(|(_, note)| note.is_change());
        Self(made.map(|(index, note)| (&note.path, index)).collect())
    }

    pub fn at(&self, path: &PodPath) -> Option<usize> {
        self.0.get(path).copied()
    }

    /// The change at the path; else those below it; else the nearest that holds it.
    pub fn behind(&self, path: &PodPath) -> SuspectNotes {
        if let Some(exact) = self.0.get(path) {
            return vec![*exact];
        }
        let after = self.0.range::<PodPath, _>((Bound::Excluded(path), Bound::Unbounded));
        let below = after.take_while(|(changed, _)| changed.starts_with(&**path));
        let below = Vec::from_iter(below.filter(|(changed, _)| changed.is_within(path)).map(|(_, index)| *index));
        if !below.is_empty() {
            return below;
        }
        path.and_ancestors().find_map(|ancestor| self.0.get(&PodPath::from(ancestor)).copied()).into_iter().collect()
    }
}
