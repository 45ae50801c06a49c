//! Merges the selected policies onto a pod.
//!
//! Most pods are merged once. These can make it more, each within the one before:
//!
//! 1. `admit` selects again after a label was skipped, or without a team's policies that cost too much.
//! 2. `run` merges in full after a second call that was narrowed to new containers proves too narrow.
//! 3. `merge` merges again onto the result, since a skip, a removal or an override can make room for a template.
//! 4. `ValidMerge` merges again without the parts that turn out to break the pod.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use serde_json::Value;

use super::layers::with_layers;
use super::reinvocation::Reinvocation;
use super::validity::{self, Demands, Effort, MergeResult, ProtectedFields, ValidMerge, ValidationContext};
use super::{NamespaceFacts, set_aside};
use crate::inventory::controller_of;
use crate::inventory::record::{Added, AppliedPolicies, CONTAINERS, VOLUMES};
use crate::merge::{Detail, Fence, Layer, Note, Origins, Outcome, PartKind, Skip, Tier, credit_strongest_overrides};
use crate::pod::defaults::with_server_defaults;
use crate::pod::{ContainerList, FieldSet, Holder, LazyPod, derived, name_of, text};
use crate::policy::{AcceptedPolicy, Effect};

/// How often the merge may run again. It would stop by itself, but the API server is waiting.
const MOST_REPEATS: usize = 8;
/// Far more than the API server takes. A container's name is repeated in the path of each of its parts.
const LONGEST_NAME: usize = 253;

#[derive(Clone, Debug)]
pub struct Tailored {
    pub pod: Value,
    pub notes: Vec<Note>,
    /// One line for each part that was skipped, or that may surprise.
    pub warnings: Vec<String>,
    /// Why its namespace will refuse the pod, which only a mandatory policy brings about. It is among the warnings too.
    pub refusal: Option<String>,
}

/// How much of the pod is there, and is checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coverage {
    /// The pod is whole, and every validity rule runs. The property tests hold the other way to this one.
    #[default]
    Everything,
    /// The pod has only the fields that the policies touch, and a rule runs only if a change touched what it reads.
    TouchedFields { bytes_of_whole_pod: usize },
}

/// One pod that is to be given policies.
pub(super) struct Tailoring<'a> {
    /// A pod or a pod template. The result is the same with or without the API server's defaults, and holds none that
    /// this lacked.
    pub pod: &'a Value,
    /// Gives the pod with those defaults, for variables and `matchContainers`.
    pub defaulted: LazyPod<'a>,
    /// Gives the pod with every field, which only a pod that its Pod Security level objects to needs.
    pub whole: LazyPod<'a>,
    /// The strongest first.
    pub effects: &'a [(&'a AcceptedPolicy, &'a Effect)],
    pub facts: NamespaceFacts<'a>,
    pub coverage: Coverage,
    /// The changes that an earlier round of `admit` has skipped. They stay skipped.
    pub skipped: &'a [Note],
}

/// Lays these policies, the strongest first, on a whole pod, whether they select it or not. `explain` compares a running
/// pod with the result.
pub fn tailor(pod: &Value, policies: &[&AcceptedPolicy], facts: NamespaceFacts<'_>) -> Tailored {
    tailor_whole(pod, &effects_on_pods(policies), facts, &mut Effort::new(Detail::Full))
}

pub(super) fn tailor_whole(
    pod: &Value,
    effects: &[(&AcceptedPolicy, &Effect)],
    facts: NamespaceFacts<'_>,
    effort: &mut Effort,
) -> Tailored {
    let defaulted = LazyCell::new(|| with_server_defaults(facts.fill_in(pod.clone())));
    Tailoring { pod, defaulted: &defaulted, whole: &pod, effects, facts, coverage: Coverage::Everything, skipped: &[] }
        .run(effort)
}

pub(super) fn effects_on_pods<'a>(policies: &[&'a AcceptedPolicy]) -> Vec<(&'a AcceptedPolicy, &'a Effect)> {
    policies.iter().map(|policy| (*policy, policy.effect())).collect()
}

impl Tailoring<'_> {
    /// What the merge reads of a pod, beside the fields that the policies change.
    pub fn fields_read(policies: &[&AcceptedPolicy]) -> FieldSet {
        static ALWAYS: LazyLock<FieldSet> =
            LazyLock::new(|| FieldSet::named("spec.nodeName spec.restartPolicy container.image"));
        // A team must leave alone the volumes that cluster policies mount.
        static BESIDE_TEAMS: LazyLock<FieldSet> = LazyLock::new(|| FieldSet::named("spec.volumes"));
        if policies.iter().any(|policy| policy.tier() == Tier::Team) { *ALWAYS | *BESIDE_TEAMS } else { *ALWAYS }
    }

    pub fn run(&self, effort: &mut Effort) -> Tailored {
        let effects = self.effects;
        if ContainerList::all_in(&self.pod["spec"]).any(|container| name_of(container).len() > LONGEST_NAME) {
            let warning =
                "policies were not applied: a container's name is too long for Kubernetes; use at most 63 characters";
            return Tailored {
                pod: self.pod.clone(),
                notes: Vec::new(),
                warnings: vec![warning.to_owned()],
                refusal: None,
            };
        }
        let written = || match self.coverage {
            Coverage::Everything => FieldSet::ALL,
            Coverage::TouchedFields { .. } => {
                effects.iter().map(|(_, effect)| effect.fields).collect::<FieldSet>().and_entangled()
            }
        };
        let (MergeResult { pod, mut notes }, refusal) =
            validity::meet_demands(self.facts, written, self.whole, |demands| {
                let reinvocation = Reinvocation::of(self.pod, effects);
                let merged = self.merge(&reinvocation, demands, effort);
                if reinvocation.must_be_repeated_in_full(self.pod, &merged.pod) {
                    return self.merge(&reinvocation.in_full(), demands, effort);
                }
                merged
            });
        let worth_a_warning = notes.iter().filter(|note| !note.skip().is_some_and(Skip::is_quiet));
        let refusal = refusal.map(|why| {
            let mandatory =
                effects.iter().filter(|(policy, _)| policy.is_mandatory()).map(|(policy, _)| policy.name()).join(", ");
            format!("{mandatory}: the pod will be refused, since nothing of a mandatory policy is skipped: {why}")
        });
        let warnings = worth_a_warning
            .filter_map(Note::warning)
            .chain(endless_sidecars(&pod, &notes))
            .chain(refusal.clone())
            .collect();
        if effort.detail == Detail::Full {
            credit_strongest_overrides(&mut notes);
        }
        Tailored { pod, notes, warnings, refusal }
    }

    /// Fills in the policies' variables, and merges until the result stays the same.
    fn merge(&self, reinvocation: &Reinvocation<'_>, demands: Demands<'_>, effort: &mut Effort) -> MergeResult {
        let effects = self.effects;
        let is_read = effects.iter().any(|(policy, _)| policy.reads_the_pod());
        let sources = self.facts.sources(is_read.then(|| &**self.defaulted));
        with_layers(effects, sources, |layers, mut omitted| {
            let config_maps = self.facts.config_maps;
            let mut layers = Vec::from_iter(layers.into_iter().map(|layer| Layer { config_maps, ..layer }));
            layers.iter_mut().zip(effects).for_each(|(layer, (policy, _))| reinvocation.narrow(layer, policy));
            omitted.retain(|note| !layers.iter().any(|layer| layer.only_late && layer.source == note.source));
            let merge_onto =
                |pod: &Value, effort: &mut Effort| self.merge_once(pod, &layers, reinvocation, demands, effort);
            let mut merged = merge_onto(self.pod, effort);
            for _ in 0..MOST_REPEATS {
                if !self.may_change_again(&merged.notes) || !effort.affords(&merged.pod) {
                    break;
                }
                let again = merge_onto(&merged.pod, effort);
                if again.pod == merged.pod {
                    break;
                }
                merged = MergeResult { pod: again.pod, notes: joined(merged.notes, again.notes) };
            }
            merged.notes.append(&mut omitted);
            merged
        })
    }

    /// A part can have made way for another that then had to go too, and a removal or an override can make room for a
    /// template. What belongs to cluster policies, and is kept from teams, can change with any override.
    fn may_change_again(&self, notes: &[Note]) -> bool {
        let mut forced = notes.iter().filter(|note| note.is_forced());
        let is_contested = |forced: &Note| {
            let is_fenced = || self.effects.iter().any(|(policy, _)| policy.tier() == Tier::Team);
            let filled: FieldSet = self.effects.iter().map(|(_, effect)| effect.filled_fields).collect();
            self.coverage == Coverage::Everything
                || is_fenced()
                || filled != FieldSet::NONE && filled.overlaps(forced.path.touched_fields().and_entangled())
        };
        notes.iter().any(|note| note.skip().is_some()) || forced.any(is_contested)
    }

    /// The API server's defaults count as unset, so they are set aside for the merge and put back afterwards.
    fn merge_once(
        &self,
        pod: &Value,
        layers: &[Layer<'_>],
        reinvocation: &Reinvocation<'_>,
        demands: Demands<'_>,
        effort: &mut Effort,
    ) -> MergeResult {
        let may_have_added = AppliedPolicies::of(pod).may_have_added();
        let origins = Origins::new(layers, pod, reinvocation.late_containers(), |layer, kind, name| {
            let list = if kind == PartKind::Container { CONTAINERS } else { VOLUMES };
            may_have_added(Added { list, name, policy: &layer.source })
        });
        let is_sent_again = layers.iter().any(|layer| layer.only_late);
        let context = ValidationContext {
            earlier_refusal: if is_sent_again { Demands::of(self.facts).refusal() } else { None },
            has_node: has_node(self.pod),
            plugins: self.facts.plugins(),
            original: Some(self.pod),
            coverage: self.coverage,
            fence: Fence::new(layers, pod, &origins),
            origins,
            demands,
            mandatory: self.effects.iter().filter(|(it, _)| it.is_mandatory()).map(|(it, _)| it.name()).collect(),
        };
        let filled = context.plugins.fill_in(pod);
        let received = filled.as_ref().unwrap_or(pod);
        let default_class = self.facts.default_priority_class;
        let as_written = || set_aside::as_written(received, layers, default_class);
        let protected = ProtectedFields::of(received, &context);
        let merge = ValidMerge { own: &as_written, layers, context: &context, guards: &[&context.fence, &protected] };
        let mut merged = merge.run(self.skipped, effort);
        let merged_requests = merged.pod["spec"]["resources"]["requests"].clone();
        set_aside::restore(&mut merged.pod, received, &merged.notes, default_class);
        if filled.is_some() {
            context.plugins.take_out(&mut merged.pod, pod);
        }
        if merged.pod["spec"]["resources"].is_object() {
            if validity::changed_fields(&merged.notes).has(Holder::Spec, "resources") {
                derived::pin_pod_requests(&mut merged.pod, &merged_requests, &context.plugins.limit_range);
            } else {
                // The API server will derive the same requests as it would have without the policies.
                merged.pod["spec"]["resources"] = pod["spec"]["resources"].clone();
            }
        }
        merged
    }
}

/// A later merge's new changes take the place of what the earlier merge said of the same parts.
fn joined(mut earlier: Vec<Note>, mut later: Vec<Note>) -> Vec<Note> {
    let changes =
        |notes: &[Note]| HashSet::<_>::from_iter(notes.iter().filter(|note| note.is_change()).map(Note::part));
    let made = changes(&earlier);
    later.retain(|note| note.is_change() && !made.contains(&note.part()) || matches!(note.outcome, Outcome::Warned(_)));
    let made = changes(&later);
    earlier.retain(|note| !made.contains(&note.part()));
    earlier.append(&mut later);
    earlier
}

fn has_node(pod: &Value) -> bool {
    !text(&pod["spec"]["nodeName"]).is_empty() || controller_of(pod).is_some_and(|owner| owner["kind"] == "DaemonSet")
}

/// A pod that runs to completion waits for every container, so one that never exits keeps its Job running.
fn endless_sidecars(pod: &Value, notes: &[Note]) -> Vec<String> {
    if !matches!(text(&pod["spec"]["restartPolicy"]), "Never" | "OnFailure") {
        return Vec::new();
    }
    let adds_a_container = |note: &&Note| {
        note.outcome == Outcome::Set && note.path.as_container().is_some_and(|(list, _)| list == ContainerList::PLAIN)
    };
    let warning = |Note { source, path, .. }: &Note| {
        format!(
            "{source}: added {path} to a pod that runs to completion, which now waits for it to exit; \
             a sidecar belongs in initContainers, with restartPolicy: Always"
        )
    };
    notes.iter().filter(adds_a_container).map(warning).collect()
}
