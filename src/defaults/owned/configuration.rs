//! A policy's MutatingWebhookConfiguration: an entry for pods, and one that proves the way to the webhook.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::additions;
use crate::api::poddefaults::FailurePolicy;
use crate::api::selector::{Operator, Requirement};
use crate::api::{GROUP, Selector, labels, names};
use crate::defaults::limits::MOST_CONTAINERS;
use crate::defaults::{AcceptedPolicy, Installation, applied};
use crate::merge::items;

/// Where the API server reaches the operator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// In the operator's namespace.
    Service {
        name: String,
        port: u16,
    },
    Url(String),
}

impl Default for Endpoint {
    fn default() -> Self {
        Self::Service { name: "podtailor".into(), port: 443 }
    }
}

/// Webhooks run in name order, and a label that a policy adds must be there before another injector looks for it.
pub fn configuration_name(policy: &str) -> String {
    format!("00-podtailor-{policy}")
}

pub fn has_pod_entry(configuration: &Value) -> bool {
    items(&configuration["webhooks"]).iter().any(is_pod_entry)
}

pub(super) fn is_pod_entry(entry: &Value) -> bool {
    entry["rules"][0]["resources"][0] == "pods"
}

#[derive(Clone, Copy)]
pub struct Webhook<'a> {
    pub policy: &'a AcceptedPolicy,
    pub installation: &'a Installation,
    pub endpoint: &'a Endpoint,
    /// False until a probe has come through, so that a webhook which cannot be reached slows no pod.
    pub for_pods: bool,
}

impl Webhook<'_> {
    /// With an empty `ca_bundle`, it has none.
    pub fn configuration(&self, ca_bundle: &str) -> Value {
        let mut entries: Vec<Value> = self.pod_entry().into_iter().chain([self.probe_entry(ca_bundle)]).collect();
        for entry in entries.iter_mut().filter(|_| !ca_bundle.is_empty()) {
            entry["clientConfig"]["caBundle"] = ca_bundle.into();
        }
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": {
                "name": configuration_name(self.policy.name()),
                "labels": super::owner_labels(self.policy),
                "annotations": {additions::OWN_RULES: additions::own_rules(&self.namespace_selector())},
            },
            "webhooks": entries,
        })
    }

    /// Stands for the entry for pods as it is here, with that bundle. The probe's reply holds the form that the API server used.
    pub fn form(&self, ca_bundle: &str) -> String {
        names::short_hash(json!(self.pod_entry()).to_string() + ca_bundle, 10)
    }

    /// A PodTemplate that only this policy's probe entry matches, for a dry run.
    pub fn probe(&self) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "PodTemplate",
            "metadata": {
                "generateName": "probe-",
                "namespace": self.installation.namespace,
                "labels": {labels::PROBE: self.policy.name()},
            },
            "template": {"spec": {"containers": [{"name": "probe", "image": "probe"}]}},
        })
    }

    fn pod_entry(&self) -> Option<Value> {
        let (policy, spec) = (self.policy, self.policy.spec());
        let name = policy.name();
        let mut pods = spec.selector.clone().unwrap_or_default();
        pods.match_expressions.push(Requirement::new(labels::SKIP, Operator::NotIn, ["true"]));
        let skipped = applied::cel_annotation(labels::SKIP_POLICIES);
        // The path tells a replica whether it has heard of this generation yet.
        let path = format!("/pods/{name}/{}/{}", policy.generation(), policy.revision());
        let mut entry = self.entry(name, "pods", &path, spec.webhook.failure_policy);
        entry["reinvocationPolicy"] = "IfNeeded".into();
        entry["namespaceSelector"] = json!(self.namespace_selector());
        entry["objectSelector"] = json!(pods);
        // The API server evaluates this itself, so it holds while the operator is down. It evaluates every condition in
        // a list, so there is one, which starts with the test that most often ends it.
        // A loop in CEL takes time by the square of its length, so none runs over what a pod's author can make long.
        let containers = "size(object.spec.?containers.orValue([])) + size(object.spec.?initContainers.orValue([]))";
        let exemptions = [
            format!("{containers} <= {MOST_CONTAINERS} && {}", applied::cel_is_current(policy)),
            format!("object.metadata.?annotations[?'{}'].hasValue()", labels::MIRROR_POD),
            format!(r"{skipped}.matches(r'(^|,)[\s\pZ]*{}[\s\pZ]*(,|$)')", name.replace('.', r"\.")),
        ];
        let expression = exemptions.map(|exemption| format!("!({exemption})")).join(" && ");
        entry["matchConditions"] = json!([{"name": "not-applied-mirrored-or-opted-out", "expression": expression}]);
        self.for_pods.then_some(entry)
    }

    fn probe_entry(&self, ca_bundle: &str) -> Value {
        let name = self.policy.name();
        let path = format!("/probe/{}", self.form(ca_bundle));
        let mut entry = self.entry(&format!("probe.{name}"), "podtemplates", &path, FailurePolicy::Ignore);
        entry["namespaceSelector"] = json!({"matchLabels": {labels::NAMESPACE_NAME: self.installation.namespace}});
        entry["objectSelector"] = json!({"matchLabels": {labels::PROBE: name}});
        entry
    }

    fn entry(&self, name: &str, resource: &str, path: &str, failure_policy: FailurePolicy) -> Value {
        let client = match self.endpoint {
            Endpoint::Url(url) => json!({"url": format!("{url}{path}")}),
            Endpoint::Service { name, port } => {
                json!({"service": {"namespace": self.installation.namespace, "name": name, "port": port, "path": path}})
            }
        };
        json!({
            "name": format!("{name}.{GROUP}"),
            "admissionReviewVersions": ["v1"],
            "clientConfig": client,
            "rules": [{
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "operations": ["CREATE"],
                "resources": [resource],
                "scope": "Namespaced",
            }],
            "failurePolicy": failure_policy,
            "matchPolicy": "Equivalent",
            "reinvocationPolicy": "Never",
            "sideEffects": "None",
            "timeoutSeconds": self.policy.spec().webhook.timeout_seconds,
        })
    }

    fn namespace_selector(&self) -> Selector {
        let spec = self.policy.spec();
        let mut selector = spec.namespace_selector.clone().unwrap_or_default();
        let named = spec.namespaces.iter().map(|names| Requirement::new(labels::NAMESPACE_NAME, Operator::In, names));
        let out_of_reach: BTreeSet<&str> = self.installation.out_of_reach().collect();
        let left_out = Requirement::new(labels::NAMESPACE_NAME, Operator::NotIn, out_of_reach);
        selector.match_expressions.extend(named.chain([left_out]));
        selector
    }
}
