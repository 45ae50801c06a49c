//! Every rule that a policy must meet, but for the API server's own on its template.

mod copies;
mod fragments;
mod images;
mod removals;
mod template;
mod variables;

use super::{staging, teams};
use crate::api::poddefaults::{FailurePolicy, NEEDS_OPT_IN, NEEDS_SCOPE, NO_SYSTEM_NAMESPACE, SYSTEM_NAMESPACES};
use crate::api::selector::Operator;
use crate::api::{FieldProblem, PodDefaults, PodDefaultsSpec, labels, names, nearest};
use crate::pod::JsonSize;

pub use self::fragments::pod_fragment_problems;

pub fn validate(policy: &PodDefaults) -> Vec<FieldProblem> {
    let name = policy.metadata.name.as_deref().unwrap_or_default();
    let spec = &policy.spec;
    // The other rules make several copies of the spec, so one that is too large is refused for that alone.
    if policy.team().is_some()
        && let Some(problem) = teams::size_problem(JsonSize::of_text(&serde_json::to_string(spec).unwrap_or_default()))
    {
        return vec![problem];
    }
    [
        name_problems(name, spec),
        if policy.team().is_some() { teams::problems(spec) } else { namespace_problems(spec) },
        spec.selector.iter().flat_map(|selector| selector.problems("spec.selector")).collect(),
        fragments::problems(spec),
        webhook_problems(spec),
        spec.rollout.as_ref().map(staging::problems).unwrap_or_default(),
        variables::problems(spec),
        template::problems(&spec.template, &spec.variables, "spec.template"),
        removals::problems(&spec.remove),
        template::problems(&spec.r#override, &spec.variables, "spec.override"),
        images::problems(&spec.images),
        copies::problems(spec),
    ]
    .concat()
}

/// For a name that is none of `known`.
fn unknown_field<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(name, known) {
        Some(meant) => format!("a pod has no field {name:?} there; did you mean {meant:?}?"),
        None => format!("a pod has no field {name:?} there; `kubectl explain pod` lists its fields"),
    }
}

fn name_problems(name: &str, spec: &PodDefaultsSpec) -> Vec<FieldProblem> {
    let invalid = |name: &str| format!("{name:?} is not a valid name; {}", names::DNS_SUBDOMAIN_RULE);
    let mut problems = Vec::new();
    if name.len() > names::MAX_LABEL {
        let message = format!("it has {} characters and must fit in a label; use at most 63", name.len());
        problems.push(FieldProblem::new("metadata.name", message));
    } else if !names::is_dns_subdomain(name) {
        problems.push(FieldProblem::new("metadata.name", invalid(name)));
    }
    if let Some(name) = spec.pod_template.name.as_deref().filter(|name| !name.is_empty())
        && !names::is_dns_subdomain(name)
    {
        problems.push(FieldProblem::new("spec.podTemplate.name", invalid(name)));
    }
    let can_be_a_name = |pattern: &str| names::is_dns_label(&pattern.replace(['*', '?'], "x"));
    for (index, name) in spec.exclude_containers.iter().enumerate().filter(|(_, name)| !can_be_a_name(name)) {
        let message = format!("{name:?} cannot be a container's name; {}", names::DNS_LABEL_RULE);
        problems.push(FieldProblem::new(format!("spec.excludeContainers[{index}]"), message));
    }
    problems
}

fn namespace_problems(spec: &PodDefaultsSpec) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    if spec.namespaces.is_none() && spec.namespace_selector.is_none() {
        problems.push(FieldProblem::new("spec.namespaces", NEEDS_SCOPE));
    }
    if spec.namespaces.as_ref().is_some_and(Vec::is_empty) {
        let message = "the list is empty; name a namespace, or remove the list and use namespaceSelector";
        problems.push(FieldProblem::new("spec.namespaces", message));
    }
    for (index, name) in spec.namespaces.iter().flatten().enumerate() {
        let path = format!("spec.namespaces[{index}]");
        if SYSTEM_NAMESPACES.contains(&name.as_str()) {
            problems.push(FieldProblem::new(path, NO_SYSTEM_NAMESPACE));
        } else if !names::is_dns_label(name) {
            problems.push(FieldProblem::new(
                path,
                format!("{name:?} is not a namespace's name; {}", names::DNS_LABEL_RULE),
            ));
        }
    }
    problems.extend(spec.namespace_selector.iter().flat_map(|selector| selector.problems("spec.namespaceSelector")));

    problems
}

fn webhook_problems(spec: &PodDefaultsSpec) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    if spec.webhook.failure_policy == FailurePolicy::Fail && !is_opt_in(spec) {
        problems.push(FieldProblem::new("spec.webhook.failurePolicy", NEEDS_OPT_IN));
    }
    let timeout = spec.webhook.timeout_seconds;
    if !(1..=10).contains(&timeout) {
        problems
            .push(FieldProblem::new("spec.webhook.timeoutSeconds", format!("{timeout} is out of range; use 1 to 10")));
    }
    problems
}

/// Whether a namespace is in scope only because someone named or labelled it.
fn is_opt_in(spec: &PodDefaultsSpec) -> bool {
    let mut rules = spec.namespace_selector.iter().flat_map(|selector| selector.requirements());
    spec.namespaces.is_some()
        || rules.any(|rule| {
            rule.operator == Operator::In || rule.operator == Operator::Exists && rule.key != labels::NAMESPACE_NAME
        })
}
