//! A policy never makes a valid pod invalid: `failurePolicy: Ignore` does not cover a bad patch.
//!
//! Rules look at the merged pod and name the paths that cannot stand together. The weakest policy that set one of them
//! is blamed, and the merge runs again without that change. A fault of the pod's own is for the API server to report.
//!
//! A pod that is valid must also meet its namespace's [`Demands`].

mod blame;
mod bounds;
mod culprit;
mod demands;
mod effort;
mod file_volumes;
mod files;
mod growth;
mod host;
mod injection;
mod lifecycle;
mod mounts;
mod named_paths;
mod names;
mod operating_system;
mod pod;
mod pod_security;
mod protected;
mod pulls;
mod quotas;
mod resources;
mod rules;
mod security;
mod selectors;
mod sizes;
mod suspects;
mod volumes;

use serde_json::Value;

use self::blame::Blame;
pub use self::demands::{Demands, meet_demands, objection_of_level};
pub use self::effort::Effort;
use self::pod::MergedPod;
pub use self::pod::ValidationContext;
pub use self::protected::ProtectedFields;
pub use self::rules::fields_read_to_check;
pub use self::sizes::has_room_for;
use super::tailor::Coverage;
use crate::merge::{Detail, Guard, Layer, MergeOptions, Note, Outcome, SkipReason, Vetoes, Winner, merge, merge_with};
use crate::pod::{FieldSet, PodPath};

/// Parts of a pod that cannot stand together.
#[derive(Debug)]
struct Violation {
    reason: SkipReason,
    message: String,
    /// Leaving out any one of these mends it. Between equals, the first goes.
    suspects: Vec<PodPath>,
    nature: ViolationKind,
}

#[derive(Debug, PartialEq)]
enum ViolationKind {
    Clash,
    /// Between containers, which in a template may be two entries for one.
    AcrossContainers,
    /// It would be valid beside this part of a pod spec.
    Lack(Value),
}

/// Hands each on as it is found.
struct Violations<'a> {
    reason: SkipReason,
    report: &'a mut dyn FnMut(Violation),
}

impl Violations<'_> {
    fn add(&mut self, nature: ViolationKind, suspects: impl Into<Vec<PodPath>>, message: impl Into<String>) {
        (self.report)(Violation { reason: self.reason, message: message.into(), suspects: suspects.into(), nature });
    }

    fn clash(&mut self, suspects: impl Into<Vec<PodPath>>, message: impl Into<String>) {
        self.add(ViolationKind::Clash, suspects, message);
    }

    fn lack(&mut self, suspect: PodPath, message: impl Into<String>, remedy: Value) {
        self.add(ViolationKind::Lack(remedy), [suspect], message);
    }
}

/// The fields that a merge with these notes may have changed.
pub fn changed_fields(notes: &[Note]) -> FieldSet {
    let touched_by = |change: &Note| {
        let fields = change.path.touched_fields();
        // A container is added bare, and each field that it then gets has a note of its own.
        let adds_a_container = change.outcome == Outcome::Set && fields == FieldSet::of_every_container_field();
        if adds_a_container { FieldSet::of_a_bare_container() } else { fields }
    };
    notes.iter().filter(|note| note.is_change()).map(touched_by).collect::<FieldSet>().and_entangled()
}

/// Runs the validity rules that these changes can have broken.
fn check(pod: &MergedPod<'_>, changes: &[Note], report: &mut dyn FnMut(Violation)) {
    run(rules::of_validity(), pod, changes, report);
}

fn run(
    rules: impl Iterator<Item = &'static rules::ValidityRule>,
    pod: &MergedPod<'_>,
    changes: &[Note],
    report: &mut dyn FnMut(Violation),
) {
    let changed = if pod.context.coverage == Coverage::Everything { FieldSet::ALL } else { changed_fields(changes) };
    for rule in rules.filter(|rule| rule.concerns(changed)) {
        (rule.check)(pod, &mut Violations { reason: rule.reason, report });
    }
}

pub struct MergeResult {
    pub pod: Value,
    pub notes: Vec<Note>,
}

/// Lays layers on a pod, without the parts that would make it invalid.
pub struct ValidMerge<'a> {
    /// Gives the pod to merge onto, anew for each round.
    pub own: &'a dyn Fn() -> Value,
    pub layers: &'a [Layer<'a>],
    pub context: &'a ValidationContext<'a>,
    pub guards: &'a [&'a dyn Guard],
}

/// A template for the API server to judge whole: it gets stand-ins for what it leaves to a pod, such as a volume that it
/// mounts, where [`ValidMerge`] would take the mount out unjudged.
pub fn with_stand_ins(own: impl Fn() -> Value, layer: Layer<'_>) -> Value {
    let across_containers = |found: &Violation| found.nature == ViolationKind::AcrossContainers;
    let layers = std::slice::from_ref(&layer);
    let context = &ValidationContext::default();
    let valid_merge = ValidMerge { own: &own, layers, context, guards: &[] };
    let mut pod = valid_merge.until(Vetoes::default(), &mut Effort::new(Detail::Brief), across_containers).pod;
    let mut violations = Vec::new();
    check(&MergedPod::new(&pod, context, &[], &[]), &[], &mut |found| violations.push(found));
    for violation in violations {
        if let ViolationKind::Lack(spec) = violation.nature {
            let template = serde_json::json!({"spec": spec});
            merge(&mut pod, &[Layer { template: &template, ..layer.clone() }], Winner::Own);
        }
    }
    pod
}

impl ValidMerge<'_> {
    /// The changes that were `skipped` earlier stay so.
    pub fn run(&self, skipped: &[Note], effort: &mut Effort) -> MergeResult {
        let mut vetoes = Vetoes::default();
        skipped.iter().for_each(|note| note.skip().into_iter().for_each(|skip| vetoes.add(note, skip.clone())));
        self.until(vetoes, effort, |_| true)
    }

    fn once(&self, vetoes: &Vetoes, detail: Detail, most_forced: Option<usize>) -> MergeResult {
        let mut pod = (self.own)();
        let options = MergeOptions { origins: &self.context.origins, vetoes, guards: self.guards, detail, most_forced };
        let notes = merge_with(&mut pod, self.layers, Winner::Own, options);
        MergeResult { pod, notes }
    }

    /// Merges, checks the result, and vetoes a change for each violation that `counts`, until there is none.
    fn until(&self, mut vetoes: Vetoes, effort: &mut Effort, counts: impl Fn(&Violation) -> bool) -> MergeResult {
        let Self { layers, context, .. } = *self;
        let mut round = 0;
        // This ends, since each round vetoes a change that was made, and the layers hold only so many.
        loop {
            let MergeResult { pod, notes } = self.once(&vetoes, effort.detail, None);
            if effort.is_exhausted() {
                return MergeResult { pod, notes };
            }
            if context.fence.veto_what_is_removed(&notes, &mut vetoes) {
                effort.affords(&pod);
                continue;
            }
            let merged = MergedPod::new(&pod, context, &notes, layers);
            let has_demands = !context.demands.is_empty();
            let can_be_refused =
                has_demands || !context.plugins.limit_range.is_empty() || context.earlier_refusal.is_some();
            if can_be_refused && injection::veto_leftovers(&merged, &mut vetoes)
                || files::veto_extensions_without_them(&merged, &mut vetoes)
            {
                effort.affords(&pod);
                continue;
            }
            let mut blame = Blame::new(&notes, layers, &context.fence);
            let mut has_unblamed = false;
            check(&merged, &notes, &mut |found| has_unblamed |= counts(&found) && !blame.add(&found));
            if !blame.is_empty() {
                blame.veto(effort.allows_care(round, &pod), &mut vetoes);
            } else if !has_unblamed || !culprit::veto(self, &merged, round, effort, &mut vetoes) {
                // The namespace judges the pod as it ends up, so its demands come last.
                if has_demands {
                    run(rules::demanded(context.demands), &merged, &notes, &mut |found| _ = blame.add(&found));
                }
                if blame.is_empty() {
                    return MergeResult { pod, notes };
                }
                blame.veto(effort.allows_care(round, &pod), &mut vetoes);
            }
            round += 1;
        }
    }
}
