//! What stands around an Environment's pods so that they can serve: a Service and a disruption budget.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::PodMetadata;

pub const SERVICE_TYPES: [&str; 3] = ["ClusterIP", "NodePort", "LoadBalancer"];
pub const AFFINITIES: [&str; 2] = ["None", "ClientIP"];
pub const PROTOCOLS: [&str; 3] = ["TCP", "UDP", "SCTP"];
pub const MAX_PORTS: usize = 64;

/// A message that the CRD's rule and `environment::validate` both give.
pub const ONE_BOUND: &str = "a budget takes minAvailable or maxUnavailable, not both; remove one of them";

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServiceSettings {
    /// ClusterIP, NodePort or LoadBalancer. ClusterIP when left out.
    pub r#type: Option<String>,
    /// The Service's own labels.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// The Service's own annotations, such as a load balancer's settings.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    /// ClientIP sends each client to one pod. None when left out.
    pub session_affinity: Option<String>,
    /// Further ports. An entry that is named http, or has that port's number, is laid over it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_PORTS))]
    pub ports: Vec<ServicePort>,
}

impl ServiceSettings {
    pub fn metadata(&self) -> PodMetadata {
        PodMetadata { labels: self.labels.clone(), annotations: self.annotations.clone() }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServicePort {
    /// Such as tcp-9090 when left out.
    pub name: Option<String>,
    /// The number that clients use.
    #[schemars(range(min = 1, max = 65535))]
    pub port: Option<i32>,
    /// The number or name of the pods' port. The same as port when left out.
    pub target_port: Option<IntOrString>,
    /// TCP, UDP or SCTP. TCP when left out.
    pub protocol: Option<String>,
    /// The number on each node, for the types NodePort and LoadBalancer. Kubernetes chooses one when left out.
    #[schemars(range(min = 1, max = 65535))]
    pub node_port: Option<i32>,
    /// A hint for proxies, such as kubernetes.io/h2c.
    pub app_protocol: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "!has(self.minAvailable) || !has(self.maxUnavailable)", "message": ONE_BOUND}]))]
pub struct DisruptionBudget {
    /// How many pods an eviction must leave ready, as a number or a percentage.
    pub min_available: Option<IntOrString>,
    /// How many pods may be not ready after an eviction, as a number or a percentage.
    pub max_unavailable: Option<IntOrString>,
}
