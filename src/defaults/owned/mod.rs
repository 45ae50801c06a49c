//! The objects that a policy owns.

mod additions;
mod pod_template;
mod webhook;

use serde_json::{Value, json};

pub use additions::keep_narrowing_additions;
pub use pod_template::Template;
pub use webhook::{Endpoint, Webhook, configuration_name, has_pod_entry};

use super::AcceptedPolicy;
use crate::api::labels;

fn owner_labels(policy: &AcceptedPolicy) -> Value {
    json!({labels::MANAGED_BY: labels::MANAGER, labels::POLICY: policy.name()})
}
