//! Every rule that a policy must meet, but for the API server's own on its template.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::api::poddefaults::{
    FORBIDDEN_FIELDS, FailurePolicy, NEEDS_OPT_IN, NEEDS_SCOPE, NO_SYSTEM_NAMESPACE, SYSTEM_NAMESPACES, Template,
};
use crate::api::selector::Operator;
use crate::api::{PodDefaults, PodDefaultsSpec, Problem, labels, names};
use crate::merge::{ContainerList, entries, is_unset, items, lint, text};

const MAX_TEMPLATE: usize = 128 * 1024;

pub fn validate(policy: &PodDefaults) -> Vec<Problem> {
    let name = policy.metadata.name.as_deref().unwrap_or_default();
    let spec = &policy.spec;
    [name_problems(name, spec), scope_problems(spec), webhook_problems(spec), template_problems(&spec.template)]
        .concat()
}

fn name_problems(name: &str, spec: &PodDefaultsSpec) -> Vec<Problem> {
    let invalid = |name: &str| format!("{name:?} is not a valid name; {}", names::DNS_SUBDOMAIN_RULE);
    let mut problems = Vec::new();
    if name.len() > names::MAX_LABEL {
        let message = format!("it has {} characters and must fit in a label; use at most 63", name.len());
        problems.push(Problem::new("metadata.name", message));
    } else if !names::is_dns_subdomain(name) {
        problems.push(Problem::new("metadata.name", invalid(name)));
    }
    if let Some(name) = spec.pod_template.name.as_deref().filter(|name| !name.is_empty())
        && !names::is_dns_subdomain(name)
    {
        problems.push(Problem::new("spec.podTemplate.name", invalid(name)));
    }
    for (index, name) in spec.exclude_containers.iter().enumerate().filter(|(_, name)| !names::is_dns_label(name)) {
        let message = format!("{name:?} cannot be a container's name; {}", names::DNS_LABEL_RULE);
        problems.push(Problem::new(format!("spec.excludeContainers[{index}]"), message));
    }
    problems
}

fn scope_problems(spec: &PodDefaultsSpec) -> Vec<Problem> {
    let mut problems = Vec::new();
    if spec.namespaces.is_none() && spec.namespace_selector.is_none() {
        problems.push(Problem::new("spec.namespaces", NEEDS_SCOPE));
    }
    if spec.namespaces.as_ref().is_some_and(Vec::is_empty) {
        let message = "the list is empty; name a namespace, or remove the list and use namespaceSelector";
        problems.push(Problem::new("spec.namespaces", message));
    }
    for (index, name) in spec.namespaces.iter().flatten().enumerate() {
        let path = format!("spec.namespaces[{index}]");
        if SYSTEM_NAMESPACES.contains(&name.as_str()) {
            problems.push(Problem::new(path, NO_SYSTEM_NAMESPACE));
        } else if !names::is_dns_label(name) {
            problems.push(Problem::new(path, format!("{name:?} is not a namespace's name; {}", names::DNS_LABEL_RULE)));
        }
    }
    problems.extend(spec.namespace_selector.iter().flat_map(|selector| selector.problems("spec.namespaceSelector")));
    problems.extend(spec.selector.iter().flat_map(|selector| selector.problems("spec.selector")));
    problems
}

fn webhook_problems(spec: &PodDefaultsSpec) -> Vec<Problem> {
    let mut problems = Vec::new();
    if spec.webhook.failure_policy == FailurePolicy::Fail && !is_opt_in(spec) {
        problems.push(Problem::new("spec.webhook.failurePolicy", NEEDS_OPT_IN));
    }
    let timeout = spec.webhook.timeout_seconds;
    if !(1..=10).contains(&timeout) {
        problems.push(Problem::new("spec.webhook.timeoutSeconds", format!("{timeout} is out of range; use 1 to 10")));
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

fn template_problems(template: &Template) -> Vec<Problem> {
    let Template { metadata, spec } = template;
    let mut problems = lint::metadata(metadata, "spec.template.metadata");
    for (field, map) in [("labels", &metadata.labels), ("annotations", &metadata.annotations)] {
        for key in map.keys().filter(|key| key.starts_with(labels::PREFIX) || *key == labels::MIRROR_POD) {
            let owner = if key == labels::MIRROR_POD { "the kubelet" } else { "podtailor" };
            let message = format!("{key:?} is for {owner} to read, and no policy may set it; use another key");
            problems.push(Problem::new(format!("spec.template.metadata.{field}"), message));
        }
    }
    for (field, _, advice) in FORBIDDEN_FIELDS.iter().filter(|(field, ..)| !is_unset(&spec[field])) {
        let message = format!("a policy cannot set this; {advice}");
        problems.push(Problem::new(format!("spec.template.spec.{field}"), message));
    }
    let (account, alias) = (text(&spec["serviceAccountName"]), text(&spec["serviceAccount"]));
    if !account.is_empty() && !alias.is_empty() && account != alias {
        let message = "it is an old name for serviceAccountName, and the two differ; remove it";
        problems.push(Problem::new("spec.template.spec.serviceAccount", message));
    }
    problems.extend(lint::pod_spec(spec, "spec.template.spec"));
    for list in ContainerList::BOTH {
        for (index, container) in items(&spec[list.field]).iter().enumerate() {
            let path = format!("spec.template.spec.{}[{index}]", list.field);
            problems.extend(lint::probes_without_handler(container, &path));
            // The API server takes this in a template, and refuses it in a pod.
            if text(&container["image"]).trim() != text(&container["image"]) {
                problems.push(Problem::new(format!("{path}.image"), "it starts or ends with white space; remove that"));
            }
        }
    }
    problems.extend(valid_only_in_a_template(spec));
    let size = json!(template).to_string().len();
    if size > MAX_TEMPLATE {
        let kibibytes = size.div_ceil(1024);
        let message = format!("it takes {kibibytes} KiB, and the limit is 128; move large values to a ConfigMap");
        problems.push(Problem::new("spec.template", message));
    }
    problems
}

/// What the API server takes in a PodTemplate, so that a dry run does not find it, and refuses in a pod.
fn valid_only_in_a_template(spec: &Value) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (index, volume) in items(&spec["volumes"]).iter().enumerate() {
        if volume["image"].is_object() && is_unset(&volume["image"]["reference"]) {
            let message = "it has no reference, which every pod needs; name the image to mount";
            problems.push(Problem::new(format!("spec.template.spec.volumes[{index}].image"), message));
        }
    }
    let mut lists = vec![("topologySpreadConstraints".to_owned(), &spec["topologySpreadConstraints"])];
    for kind in ["podAffinity", "podAntiAffinity"] {
        lists.extend(entries(&spec["affinity"][kind]).map(|(list, terms)| (format!("affinity.{kind}.{list}"), terms)));
    }
    for (list, terms) in lists {
        for (index, entry) in items(terms).iter().enumerate() {
            let (step, term) = entry.get("podAffinityTerm").map_or(("", entry), |term| (".podAffinityTerm", term));
            let mut seen = HashSet::new();
            if let Some(key) = items(&term["matchLabelKeys"]).iter().map(text).find(|key| !seen.insert(*key)) {
                let message = format!("{key:?} is there twice, so a pod with that label would be refused; keep one");
                problems
                    .push(Problem::new(format!("spec.template.spec.{list}[{index}]{step}.matchLabelKeys"), message));
            }
        }
    }
    problems
}
