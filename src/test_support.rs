//! What the unit tests share.

use k8s_openapi::jiff::Timestamp;
use proptest::test_runner::{Config, RngSeed};
pub use serde_json::{Value, json};

pub use crate::admission::*;
pub use crate::api::PodDefaults;
pub use crate::inventory::Namespace;
pub use crate::inventory::record::AppliedPolicies;
pub use crate::merge::{self, SkipReason};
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
    tailor(pod, policies, NamespaceFacts::default())
}

/// The pod with these policies and their record, whether they select it or not.
pub fn apply_and_record(pod: &Value, policies: &[&AcceptedPolicy]) -> Value {
    let mut tailored = apply(pod, policies);
    let selection = Selection { matching: policies.to_vec(), ..Selection::default() };
    record::write(&mut tailored.pod, &selection, &tailored.notes, NamespaceFacts::default(), &pod);
    tailored.pod
}

pub fn in_shop() -> NamespaceFacts<'static> {
    NamespaceFacts { namespace: shop(), ..NamespaceFacts::default() }
}

/// The pod as the webhook leaves it, with the notes that a command would show.
pub fn created(policies: &PolicySet, pod: &Value) -> Tailored {
    let [stored, previewed] = [Purpose::Creation, Purpose::Preview(None)].map(|purpose| {
        match admit_parsed(policies, pod, in_shop(), purpose).result {
            Admitted::Tailored { tailored, .. } => tailored,
            _ => Tailored { pod: pod.clone(), notes: Vec::new(), warnings: Vec::new(), refusal: None },
        }
    });
    Tailored { notes: previewed.notes, ..stored }
}

pub fn stored(policies: &PolicySet, pod: &Value) -> Value {
    created(policies, pod).pod
}

/// `PROPERTY_SEED` and `PROPERTY_CASES` in the environment take the place of the seed and of this number of cases.
pub fn seeded(cases: u32) -> Config {
    let setting = |name: &str| std::env::var(name).ok().map(|value| value.parse::<u32>().expect(name));
    let rng_seed = RngSeed::Fixed(setting("PROPERTY_SEED").unwrap_or(7).into());
    Config {
        cases: setting("PROPERTY_CASES").unwrap_or(cases),
        rng_seed,
        failure_persistence: None,
        ..Config::default()
    }
}
