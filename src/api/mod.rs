//! The resources, their conditions, well-known labels, and the table of kinds.

mod catalog;
pub mod conditions;
pub mod copies;
pub mod embedded;
pub mod environment;
mod kind;
pub mod labels;
pub mod names;
pub mod poddefaults;
mod policy_name;
mod problem;
pub mod rollout;
pub mod selector;
pub mod serving;
pub mod stored;
pub mod tailoring;
pub mod team;

use std::collections::BTreeMap;

use kube::CustomResourceExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use catalog::Catalog;
pub use environment::{Environment, EnvironmentSpec, EnvironmentStatus};
pub use kind::Kind;
pub use poddefaults::{PodDefaults, PodDefaultsSpec, PodDefaultsStatus};
pub use policy_name::PolicyName;
pub use problem::{FieldProblem, nearest};
pub use selector::Selector;

pub const GROUP: &str = "podtailor.dev";
pub const API_VERSION: &str = "podtailor.dev/v1alpha1";

/// Labels and annotations for pods.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PodMetadata {
    /// Labels that the pods get.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Annotations that the pods get.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

impl PodMetadata {
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.annotations.is_empty()
    }
}

/// The CustomResourceDefinitions: Environment, PodDefaults and NamespacedPodDefaults.
pub fn crds() -> Vec<Value> {
    [json!(Environment::crd()), json!(PodDefaults::crd()), team::crd()]
        .into_iter()
        .map(with_unobserved_status)
        .collect()
}

/// Without a default status, `helm --wait` takes a resource that the operator has not seen yet to be ready.
fn with_unobserved_status(mut crd: Value) -> Value {
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]["default"] =
        json!({"observedGeneration": -1});
    crd
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Client-side apply stores the object in an annotation, and annotations hold 256 KiB.
    #[test]
    fn each_crd_fits_plain_kubectl_apply() {
        for crd in crds() {
            let size = crd.to_string().len();
            assert!(size < 262_144, "{} takes {size} bytes", crd["metadata"]["name"]);
        }
    }

    #[test]
    fn own_fields_have_descriptions() {
        for crd in crds() {
            let root = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"];
            for part in ["spec", "status"] {
                for (name, field) in root[part]["properties"].as_object().unwrap() {
                    assert!(field["description"].is_string(), "{} {part}.{name}", crd["metadata"]["name"]);
                }
            }
        }
    }
}
