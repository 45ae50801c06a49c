mod afterwards;
mod attribution;
mod census;
mod clashes;
mod costly;
mod edits;
mod forcing;
mod fragments;
mod generate;
mod hostile;
mod large;
mod layouts;
mod newer_fields;
mod owned;
mod properties;
mod restarts;
mod scope;
mod sharing;
mod staging;
mod status;
mod tailoring;
mod teams;
mod tenants;
mod validation;
mod variables;

use serde_json::{Value, json};

use super::applied::is_settled;
use super::*;
use crate::api::PodDefaults;
use crate::inventory::Namespace;
use crate::merge;

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

fn resource(name: &str, spec: Value) -> PodDefaults {
    serde_json::from_value(json!({"metadata": {"name": name, "generation": 1}, "spec": spec})).unwrap()
}

/// For every namespace, unless the spec names some.
fn try_policy(name: &str, mut spec: Value) -> Option<AcceptedPolicy> {
    if spec["namespaces"].is_null() && spec["namespaceSelector"].is_null() {
        spec["namespaceSelector"] = json!({});
    }
    AcceptedPolicy::accept(&resource(name, spec)).ok()
}

fn policy(name: &str, spec: &str) -> AcceptedPolicy {
    try_policy(name, yaml(spec)).expect("the policy is refused")
}

fn try_team_policy(team: &str, name: &str, spec: Value) -> Option<AcceptedPolicy> {
    let mut resource = resource(name, spec);
    resource.metadata.namespace = Some(team.to_owned());
    AcceptedPolicy::accept(&resource).ok()
}

fn team_policy(name: &str, spec: &str) -> AcceptedPolicy {
    try_team_policy("shop", name, yaml(spec)).expect("the policy is refused")
}

fn policy_set(policies: impl IntoIterator<Item = AcceptedPolicy>) -> PolicySet {
    PolicySet::new(policies, Installation::default())
}

fn shop() -> &'static Namespace {
    static SHOP: std::sync::LazyLock<Namespace> = std::sync::LazyLock::new(|| Namespace::new("shop", &Value::Null));
    &SHOP
}

fn apply(pod: &Value, policies: &[&AcceptedPolicy]) -> Tailored {
    tailor(pod, policies, Circumstances::default())
}

fn tailor_briefly(pod: &Value, policies: &[&AcceptedPolicy], circumstances: Circumstances<'_>) -> Tailored {
    super::tailor::tailor_within(&mut validity::Effort::new(merge::Detail::Brief), pod, policies, circumstances)
}

fn all<'a>(policies: &[&'a AcceptedPolicy]) -> Selection<'a> {
    Selection { matching: policies.to_vec(), passed_over: Vec::new() }
}
