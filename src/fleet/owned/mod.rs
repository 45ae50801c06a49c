//! The objects that policies own.

mod additions;
mod company;
mod configuration;
mod pod_template;
mod stamp;

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;

use crate::api::labels;
use crate::policy::AcceptedPolicy;

pub use additions::keep_narrowing_additions;
pub use company::Company;
pub use configuration::{Configuration, Endpoint, Route, configuration_name};
pub use pod_template::{Template, Trial, trials};
pub use stamp::Stamp;

/// `policy` is as a record calls it.
fn owner_labels(policy: &str) -> BTreeMap<String, String> {
    let owner = policy.split_once('/').map_or((labels::POLICY, policy), |(_, name)| (labels::TEAM_POLICY, name));
    [(labels::MANAGED_BY, labels::MANAGER), owner].map(|(key, value)| (key.into(), value.into())).into()
}

/// For an object that none of them controls alone.
fn owned_by_all(policies: &[&AcceptedPolicy]) -> Vec<OwnerReference> {
    let mut owners = Vec::from_iter(policies.iter().map(|policy| OwnerReference {
        api_version: policy.kind().api_version.into(),
        kind: policy.kind().name.into(),
        name: policy.key().name,
        uid: policy.uid().into(),
        ..OwnerReference::default()
    }));
    owners.sort_by(|one, other| one.name.cmp(&other.name));
    owners
}
