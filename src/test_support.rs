//! What the tests of `policy`, `admission` and `fleet` share.

use k8s_openapi::jiff::Timestamp;
pub use serde_json::{Value, json};

pub use crate::admission::record::is_settled;
pub use crate::admission::*;
pub use crate::api::PodDefaults;
pub use crate::inventory::Namespace;
pub use crate::merge;
pub use crate::pod::{LimitRange, Quantity, RuntimeClass};
pub use crate::policy::*;

pub fn noon() -> Timestamp {
    "2026-01-01T12:00:00Z".parse().unwrap()
}

pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

pub fn resource(name: &str, spec: Value) -> PodDefaults {
    serde_json::from_value(json!({"metadata": {"name": name, "generation": 1}, "spec": spec})).unwrap()
}

/// For every namespace, unless the spec names some.
pub fn try_policy(name: &str, mut spec: Value) -> Option<AcceptedPolicy> {
    if spec["namespaces"].is_null() && spec["namespaceSelector"].is_null() {
        spec["namespaceSelector"] = json!({});
    }
    AcceptedPolicy::accept(&resource(name, spec)).ok()
}

pub fn policy(name: &str, spec: &str) -> AcceptedPolicy {
    try_policy(name, yaml(spec)).expect("the policy is refused")
}

pub fn try_team_policy(team: &str, name: &str, spec: Value) -> Option<AcceptedPolicy> {
    let mut resource = resource(name, spec);
    resource.metadata.namespace = Some(team.to_owned());
    AcceptedPolicy::accept(&resource).ok()
}

pub fn team_policy(name: &str, spec: &str) -> AcceptedPolicy {
    try_team_policy("shop", name, yaml(spec)).expect("the policy is refused")
}

pub fn policy_set(policies: impl IntoIterator<Item = AcceptedPolicy>) -> PolicySet {
    PolicySet::new(policies, Installation::default())
}

pub fn shop() -> &'static Namespace {
    static SHOP: std::sync::LazyLock<Namespace> = std::sync::LazyLock::new(|| Namespace::new("shop", &Value::Null));
    &SHOP
}

pub fn apply(pod: &Value, policies: &[&AcceptedPolicy]) -> Tailored {
    tailor(pod, policies, Circumstances::default())
}

pub fn tailor_briefly(pod: &Value, policies: &[&AcceptedPolicy], circumstances: Circumstances<'_>) -> Tailored {
    tailor_within(&mut validity::Effort::new(merge::Detail::Brief), pod, policies, circumstances)
}

pub fn all<'a>(policies: &[&'a AcceptedPolicy]) -> Selection<'a> {
    Selection { matching: policies.to_vec(), passed_over: Vec::new() }
}
