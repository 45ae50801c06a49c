//! Why a policy does not reach a pod, in words.

use itertools::Itertools;
use serde_json::Value;

use super::display::{Section, Tone};
use crate::admission::{Candidate, Mismatch};
use crate::api::labels;
use crate::api::selector::{HasLabels, Operator, Requirement};
use crate::api::tailoring::Variable;
use crate::cli::preview::PolicyContext;
use crate::inventory::Namespace;
use crate::pod::abridged;
use crate::policy::fragment::Misfit;
use crate::policy::{AcceptedPolicy, OutOfScope};

/// How many of a policy's namespaces are listed.
const NAMED: usize = 3;

/// What keeps every policy from the pod, whatever they select.
pub fn exemption(context: &PolicyContext, namespace: &Namespace, candidate: &Candidate<'_>) -> Option<String> {
    let is_for_all = |mismatch: &Mismatch| match mismatch {
        Mismatch::SkipsAll => !context.policies.reaching(namespace).any(AcceptedPolicy::forbids_opting_out),
        _ => matches!(mismatch, Mismatch::OutOfScope(OutOfScope::ExcludedNamespace) | Mismatch::Mirror),
    };
    let mut mismatches = context.policies.mismatches(namespace, candidate).into_iter();
    mismatches.find_map(|(policy, it)| Some(in_words(&it.filter(is_for_all)?, policy, namespace, &Value::Null)))
}

/// A line for each policy that does nothing to the pod, unless one [`exemption`] says it all. `pod` has the labels that
/// other policies add.
pub fn sections(
    context: &PolicyContext,
    namespace: &Namespace,
    candidate: &Candidate<'_>,
    pod: &Value,
) -> Vec<Section> {
    if exemption(context, namespace, candidate).is_some() {
        return Vec::new();
    }
    let mismatches = context.policies.mismatches(namespace, candidate).into_iter();
    let mut failing = Vec::from_iter(mismatches.filter_map(|(policy, mismatch)| Some((policy, mismatch?))));
    // A policy that only just misses the pod is the likeliest one to be asked about.
    failing.sort_by_key(|(_, mismatch)| {
        matches!(
            mismatch,
            Mismatch::Disabled | Mismatch::OutOfScope(OutOfScope::NotInNamespaces | OutOfScope::NamespaceSelector(_))
        )
    });
    let labels = &pod["metadata"]["labels"];
    let failing =
        failing.iter().map(|(policy, mismatch)| (policy.name(), in_words(mismatch, policy, namespace, labels)));
    let idle = context.idle(&namespace.name).map(|(name, stored)| {
        (name, format!("it is not in force ({})", stored.trouble.as_deref().unwrap_or("it is being deleted")))
    });
    idle.chain(failing).map(|(name, standing)| Section::without_rows(name, Tone::Aside, &standing)).collect()
}

fn in_words(mismatch: &Mismatch, policy: &AcceptedPolicy, namespace: &Namespace, pod_labels: &Value) -> String {
    match mismatch {
        Mismatch::Disabled if policy.settings().only_copies => "it only copies, and changes no pod".to_owned(),
        Mismatch::Disabled => "webhook.enabled is false, so it changes no pod".to_owned(),
        Mismatch::OutOfScope(OutOfScope::ExcludedNamespace) => {
            format!("podtailor leaves the namespace {} alone", namespace.name)
        }
        Mismatch::OutOfScope(OutOfScope::NotInNamespaces) => {
            let names = policy.namespaces().unwrap_or_default();
            let (named, others) = names.split_at(names.len().min(NAMED));
            let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            format!("namespaces lists {}{others}, not {}", named.join(", "), namespace.name)
        }
        Mismatch::OutOfScope(OutOfScope::NamespaceSelector(rule)) => {
            format!("namespaceSelector {}", unmet(rule, "namespace", namespace))
        }
        Mismatch::Mirror => "it is the mirror of a static pod".to_owned(),
        Mismatch::SkipsAll => format!("the pod opts out with the label {}", labels::SKIP),
        Mismatch::SkipsThis => format!("the pod opts out with the annotation {}", labels::SKIP_POLICIES),
        Mismatch::Selector(rule) => format!("selector {}", unmet(rule, "pod", pod_labels)),
        Mismatch::Match(misfits) => {
            let words =
                |(index, Misfit { path, wanted, found, .. }): (usize, &Misfit)| match (wanted.as_str(), found.as_str())
                {
                    (Some(wanted), Some(found)) => format!(
                        "match[{index}] does not fit at {path}, where it wants {:?} and the pod has {:?}",
                        abridged(wanted, 64),
                        abridged(found, 64)
                    ),
                    _ => format!("match[{index}] does not fit at {path}"),
                };
            misfits.iter().enumerate().map(words).join("; ")
        }
        Mismatch::Excluded(index) => format!("the pod fits exclude[{index}]"),
        Mismatch::Condition(Variable { name, matches, .. }, value) => {
            let wanted = matches.iter().flatten().map(|pattern| format!("{pattern:?}")).join(" or ");
            let has = value.as_ref().map_or("has no value".to_owned(), |value| format!("is {:?}", abridged(value, 64)));
            format!("the variable {name} must match {wanted}, and {has}")
        }
        Mismatch::TeamLabels => {
            "selector matches only through a label that a team policy sets or removes, and such labels do not count"
                .to_owned()
        }
        Mismatch::OutsideShare => "it is staged, and has not reached this workload".to_owned(),
        Mismatch::TooCostly(why) => why.to_string(),
        Mismatch::PassedOver => {
            "match, exclude or a variable's matches kept it from the pod as that was sent".to_owned()
        }
    }
}

fn unmet(rule: &Requirement, holder: &str, labels: &dyn HasLabels) -> String {
    let key = &rule.key;
    let demand = match rule.operator {
        Operator::Exists => format!("needs the label {key}"),
        Operator::DoesNotExist => format!("forbids the label {key}"),
        Operator::In | Operator::NotIn => format!("needs {rule}"),
    };
    match labels.label(key) {
        Some(value) => format!("{demand}; the {holder} has {key}={value}"),
        None if rule.operator == Operator::Exists => format!("{demand}, which the {holder} lacks"),
        None => format!("{demand}; the {holder} has no label {key}"),
    }
}
