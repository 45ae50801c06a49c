//! Kyverno's and Gatekeeper's pod mutations, with the same effect on pods or not at all.
//!
//! Each tool's module reads a rule into a [`Scope`](scope::Scope) and [`Change`](change::Change)s, and `assemble` makes
//! policies of those.

mod assemble;
mod change;
mod condition;
mod gatekeeper;
mod input;
mod kyverno;
mod notes;
mod scope;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::assemble::ChangeGroup;
use self::input::SharedInput;
use super::draft::{Draft, take, team_policy};
use crate::api::tailoring::Variable;
use crate::api::{self, FieldProblem, names};
use crate::inventory::PodSource;
use crate::manifest::Manifest;
use crate::pod::{items, set_field, text};

pub use self::input::PeerInput;

pub const KYVERNO: &str = "Kyverno";
pub const GATEKEEPER: &str = "Gatekeeper";
const KUBERNETES: &str = "Kubernetes' own admission policies";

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
        ("admissionregistration.k8s.io", "MutatingAdmissionPolicy") if changes_pods(&object.value["spec"]) => {
            Some(KUBERNETES)
        }
        _ => None,
    }
}

/// Of a MutatingAdmissionPolicy. A workload's template counts too.
fn changes_pods(spec: &Value) -> bool {
    let mut resources =
        items(&spec["matchConstraints"]["resourceRules"]).iter().flat_map(|rule| items(&rule["resources"])).map(text);
    let with_pods =
        PodSource::POD_PATHS.iter().flat_map(|(kinds, _)| kinds.iter()).map(|kind| kind.plural).chain(["*"]);
    resources.any(|resource| with_pods.clone().any(|plural| resource.split('/').next() == Some(plural)))
}

/// The policies that an original becomes. They count only if the draft has no error.
pub fn convert(draft: &mut Draft<'_>, shared: &mut SharedInput) -> Vec<Value> {
    let original = draft.original;
    let mut metadata = draft.metadata(&original.value["metadata"]);
    let namespace = take(&mut metadata, "namespace");
    let namespace = (original.kind() == "Policy").then(|| namespace.as_str().unwrap_or("default"));
    let mut parsed = match tool_of(original) {
        Some(GATEKEEPER) => gatekeeper::read(draft, shared),
        Some(KYVERNO) if !original.kind().ends_with("MutatingPolicy") => {
            kyverno::read(draft, namespace, &shared.exceptions)
        }
        _ => ParsedOriginal::refused("it is written in CEL, which is not converted; write a policy by hand"),
    };
    let mut specs = assemble::specs(&parsed.parts, &parsed.variables).unwrap_or_else(|(rule, why)| {
        parsed.refuse(rule, "", &why);
        Vec::new()
    });
    if tool_of(original) == Some(GATEKEEPER) && parsed.refusals.is_empty() {
        // The later value wins, and the earlier default.
        for (_, spec) in &mut specs {
            let priority = if spec["template"].is_null() { shared.ranked } else { -shared.ranked };
            set_field(spec, "priority", json!((priority != 0).then_some(priority)));
            shared.ranked += 1;
        }
        shared.earlier_mutators.extend(parsed.parts.iter().cloned().map(ChangeGroup::of_another_object));
    }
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
    notes::differences(&parsed, draft);
    policies
}

impl ParsedOriginal {
    /// For an original of which nothing can be read.
    fn refused(why: &str) -> Self {
        Self { refusals: vec![FieldProblem::new("spec", why)], ..Self::default() }
    }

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
