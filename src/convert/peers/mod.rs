//! Kyverno's and Gatekeeper's pod mutations, with the same effect on pods or not at all.
//!
//! Each tool's module reads a rule into a [`Scope`](scope::Scope) and [`Change`](change::Change)s, and `assemble` makes
//! policies of those.

mod assemble;
mod change;
mod condition;
mod gatekeeper;
mod kyverno;
mod scope;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::assemble::ChangeGroup;
use self::change::FieldAction;
use super::draft::{Draft, take, team_policy};
use crate::api::tailoring::Variable;
use crate::api::{self, FieldProblem, names};
use crate::manifest::Manifest;
use crate::pod::text;

pub const KYVERNO: &str = "Kyverno";
pub const GATEKEEPER: &str = "Gatekeeper";

/// The error is a refusal that names the construct, and says what to use instead.
type OrRefusal<T> = Result<T, String>;

/// What an original says.
#[derive(Default)]
struct ParsedOriginal {
    /// Each rule's name, and its path in the original. Gatekeeper's have no name.
    rules: Vec<(String, String)>,
    parts: Vec<ChangeGroup>,
    variables: Vec<Variable>,
    refusals: Vec<FieldProblem>,
}

pub fn tool_of(object: &Manifest) -> Option<&'static str> {
    match (object.group(), object.kind()) {
        ("kyverno.io", "ClusterPolicy" | "Policy")
        | ("policies.kyverno.io", "MutatingPolicy" | "NamespacedMutatingPolicy") => Some(KYVERNO),
        ("mutations.gatekeeper.sh", "Assign" | "AssignMetadata" | "AssignImage" | "ModifySet") => Some(GATEKEEPER),
        _ => None,
    }
}

/// The policies that an original becomes. They count only if the draft has no error.
pub fn convert(draft: &mut Draft<'_>) -> Vec<Value> {
    let original = draft.original;
    let mut metadata = draft.metadata(&original.value["metadata"]);
    let namespace = take(&mut metadata, "namespace");
    let namespace = (original.kind() == "Policy").then(|| namespace.as_str().unwrap_or("default"));
    let mut parsed =
        if tool_of(original) == Some(KYVERNO) { kyverno::read(draft, namespace) } else { gatekeeper::read(draft) };
    let specs = assemble::specs(&parsed.parts, &parsed.variables).unwrap_or_else(|(rule, why)| {
        parsed.refuse(rule, "", &why);
        Vec::new()
    });
    let team = if draft.placing.as_team_policies { namespace } else { None };
    let stem = match namespace {
        Some(namespace) if team.is_none() => format!("{namespace}-{}", original.name()),
        _ => original.name().to_owned(),
    };
    let mut policies = Vec::new();
    let mut taken = BTreeSet::new();
    for (rule, spec) in &specs {
        let words = parsed.rules[*rule].0.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let whole =
            if specs.len() > 1 { format!("{stem}-{words}").trim_end_matches('-').to_owned() } else { stem.clone() };
        let mut candidates =
            (1..).map(|number| names::fit(&whole, &if number > 1 { format!("-{number}") } else { String::new() }));
        metadata["name"] = json!(candidates.find(|name| taken.insert(name.clone())));
        let policy = match team {
            Some(team) => team_policy(metadata.clone(), team, spec.clone()),
            None => json!({"apiVersion": api::API_VERSION, "kind": "PodDefaults", "metadata": metadata, "spec": spec}),
        };
        for refusal in super::refusals_of(&policy) {
            parsed.refuse(*rule, "", &format!("no policy can have its {}: {}", refusal.path, refusal.message));
        }
        policies.push(policy);
    }
    let errors = parsed.refusals.iter().map(|problem| original.diagnose(&problem.path, &problem.message));
    draft.findings.errors.extend(errors);
    note_differences(&parsed, draft);
    policies
}

/// Gatekeeper runs its mutators in the order of their names: the later value wins, and the earlier default.
pub fn rank_by_name(mut policies: Vec<&mut Value>) {
    policies.sort_by(|one, other| text(&one["metadata"]["name"]).cmp(text(&other["metadata"]["name"])));
    for (policy, rank) in policies.into_iter().zip(0..).skip(1) {
        policy["spec"]["priority"] = json!(if policy["spec"]["template"].is_null() { rank } else { -rank });
    }
}

impl ParsedOriginal {
    /// Adds a rule's parts to those of the rules before it.
    fn follow(&mut self, parts: Vec<ChangeGroup>) -> OrRefusal<()> {
        parts.into_iter().try_for_each(|part| assemble::follow(&mut self.parts, part, &self.variables))
    }

    /// `field` is within the rule.
    fn refuse(&mut self, rule: usize, field: &str, why: &str) {
        let (name, path) = &self.rules[rule];
        let message = if name.is_empty() { why.to_owned() } else { format!("rule {name:?}: {why}") };
        let problem = FieldProblem::new([path, field].join(".").trim_end_matches('.'), message);
        self.refusals.extend((!self.refusals.contains(&problem)).then_some(problem));
    }
}

/// Notes each known difference from the other tool's behaviour, at the first rule where it can arise.
fn note_differences(parsed: &ParsedOriginal, draft: &mut Draft<'_>) {
    let mut said = BTreeSet::new();
    for (part, change) in parsed.parts.iter().flat_map(|part| part.changes.iter().map(move |change| (part, change))) {
        let steps = Vec::from_iter(change.path.0.iter().map(String::as_str));
        let is_fill = matches!(change.action, FieldAction::Fill(_));
        let moves_images = matches!(change.action, FieldAction::Move(_));
        let fills_the_spec = is_fill && steps.first() == Some(&"spec");
        let changes_labels = !is_fill && steps.starts_with(&["metadata", "labels"]);
        let is_placement = matches!(steps[..], [_, "nodeSelector" | "affinity" | "tolerations", ..]);
        let changes_node_rules = !is_fill && matches!(steps[..], [_, "nodeSelector" | "affinity", ..]);
        let replaces_entries = !is_fill && matches!(steps[..], [.., "volumes" | "volumeMounts" | "ports"]);
        let differences = [
            (change.added_container().is_some(), "the order of containers may differ"),
            (moves_images, "images reaches every kind of container, and keeps tags and digests as written"),
            (fills_the_spec, "a default also takes the place of one of the API server's own"),
            (is_fill && change.path.reaches_every(), "each container is judged by itself"),
            (changes_labels, "a pod that has a controller keeps the labels that it has"),
            (is_placement, "a pod that has its node keeps its node selection and tolerations"),
            (changes_node_rules, "a pod's own node rule on the same label gives way"),
            (replaces_entries, "an entry replaces the pod's own of that name, path or port whole"),
        ];
        for (_, difference) in
            differences.into_iter().filter(|(arises, difference)| *arises && said.insert(*difference))
        {
            draft.note(&parsed.rules[part.rule].1, difference);
        }
    }
    if !parsed.variables.is_empty() {
        draft.note("", "where a variable has no value, its entry is skipped and the rest applies");
    }
    if !parsed.parts.is_empty() {
        draft.note_once(
            "a policy skips what would make a pod invalid, and never reaches kube-system or kube-node-lease",
        );
    }
}
