//! The objects that policies own.

mod additions;
mod co_scoped;
mod configuration;
mod path;
mod pod_template;

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;

use crate::api::{PolicyName, labels};
use crate::policy::AcceptedPolicy;

pub use additions::keep_narrowing_additions;
pub use co_scoped::CoScopedWebhooks;
pub use configuration::{Configuration, Route, WebhookEndpoint, configuration_name};
pub use path::{Caller, Stamp, WebhookPath};
pub use pod_template::{PublishedTemplate, Trial, trials};

/// Starts the name of every webhook configuration. Webhooks run in name order, and a label that a policy adds must be
/// there before another injector looks for it.
const NAME_PREFIX: &str = "00-podtailor";

/// The labels that mark an object as a policy's. `policy` is its full name.
fn owner_labels(policy: &str) -> BTreeMap<String, String> {
    let PolicyName { team, name } = PolicyName::parse(policy);
    let owner = (if team.is_some() { labels::TEAM_POLICY } else { labels::POLICY }, name);
    [(labels::MANAGED_BY, labels::MANAGER), owner].map(|(key, value)| (key.into(), value.into())).into()
}

/// The owner references of an object that several policies own, and that none of them controls.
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
