//! Finds the changes behind a fault, for the rules that must choose between a field and a whole added container.

use std::cell::OnceCell;

use super::Violations;
use super::blame::ChangesByPath;
use super::pod::{MergedContainer, MergedPod};
use crate::merge::{Note, Outcome, SkipReason};
use crate::pod::PodPath;

/// One thing that a container has and must not, or lacks.
pub struct Fault {
    /// A change at any of these can have brought it about.
    pub paths: Vec<PodPath>,
    /// They follow the name of whatever objects, as in "forbids privileged: true".
    pub words: String,
}

pub struct Suspects<'a> {
    pub pod: &'a MergedPod<'a>,
    reason: SkipReason,
    changes: OnceCell<ChangesByPath<'a>>,
}

impl<'a> Suspects<'a> {
    /// Finds only changes that may be skipped for this reason.
    pub fn new(pod: &'a MergedPod<'a>, reason: SkipReason) -> Self {
        Self { pod, reason, changes: OnceCell::new() }
    }

    fn changes(&self) -> &ChangesByPath<'a> {
        self.changes.get_or_init(|| ChangesByPath::of(self.pod.notes))
    }

    /// The change that made exactly this part of the pod what it is.
    pub fn change_at(&self, path: &PodPath) -> Option<&'a Note> {
        self.pod.notes.get(self.changes().at(path)?)
    }

    /// The change that added the container.
    pub fn addition_of(&self, container: &MergedContainer<'_>) -> Option<&'a Note> {
        self.change_at(&PodPath::container(container.list, container.name))
    }

    pub fn may_skip(&self, change: &Note) -> bool {
        !self.reason.spares_mandatory_policies() || !self.pod.context.mandatory.contains(&&*change.source)
    }

    /// The changes to these fields. That a whole container was added does not count as one.
    fn changes_to(&self, paths: &[PodPath]) -> Vec<&'a Note> {
        let changes = paths.iter().flat_map(|path| self.changes().behind(path)).map(|index| &self.pod.notes[index]);
        changes.filter(|change| change.path.as_container().is_none() && self.may_skip(change)).collect()
    }

    /// The paths of those changes.
    pub fn fields(&self, paths: &[PodPath]) -> Vec<PodPath> {
        self.changes_to(paths).into_iter().map(|change| change.path.clone()).collect()
    }

    /// The container's path, if a policy added it.
    pub fn whole(&self, container: &MergedContainer<'_>) -> Option<PodPath> {
        self.addition_of(container).filter(|addition| self.may_skip(addition)).map(|addition| addition.path.clone())
    }

    /// Blames the fields that policies changed in a container. But if a policy added the container with a fault, it
    /// goes whole: it would not work without what it was written to have, and podtailor does not complete it unasked.
    pub fn report(&self, container: &MergedContainer<'_>, faults: &[Fault], objector: &str, found: &mut Violations) {
        let addition = self.addition_of(container);
        let came_with_it = |change: &Note| {
            addition.is_some_and(|addition| {
                change.source == addition.source
                    && change.outcome == Outcome::Set
                    && change.path.is_within(&addition.path)
            })
        };
        let later_changes = |fault: &Fault| {
            let changes = self.changes_to(&fault.paths).into_iter().filter(|change| !came_with_it(change));
            Vec::from_iter(changes.map(|change| change.path.clone()))
        };
        let innate = faults.iter().filter(|fault| later_changes(fault).is_empty());
        let innate = Vec::from_iter(innate.map(|fault| fault.words.as_str()));
        match self.whole(container) {
            Some(whole) if !innate.is_empty() => found.clash([whole], format!("{objector} {}", innate.join("; it "))),
            _ => {
                faults.iter().for_each(|fault| found.clash(later_changes(fault), format!("{objector} {}", fault.words)))
            }
        }
    }
}
