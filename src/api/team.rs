//! The `NamespacedPodDefaults` resource, called a team policy. In Rust it is a [`PodDefaults`] that has a namespace.

use kube::CustomResourceExt;
use serde_json::{Value, json};

use super::{Kind, PodDefaults};

/// The paths in a spec that only a cluster policy has.
pub const CLUSTER_ONLY: [&str; 7] = [
    "copies",
    "namespaces",
    "namespaceSelector",
    "rollout.namespaceSelector",
    "webhook.failurePolicy",
    "webhook.timeoutSeconds",
    "webhook.dedicated",
];

/// The cluster policy's definition, without what is not a team's to decide.
pub(super) fn crd() -> Value {
    let mut crd = json!(PodDefaults::crd());
    let kind = Kind::TEAM_POLICY;
    let schema = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    let mut spec = json!({
        "x-kubernetes-validations": null,
        "properties": {
            "priority": {"description": "Between a namespace's own policies the higher wins a clash; on a tie, the name that sorts first."},
            "webhook": {"default": {"enabled": true, "failurePolicy": null, "timeoutSeconds": null}},
            "podTemplate": {
                "description": "The PodTemplate that is published in this namespace, for tools such as Flyte.",
                "default": {"enabled": false},
                "properties": {"enabled": {"default": false, "description": "True publishes one."}},
            },
        },
    });
    for path in CLUSTER_ONLY {
        *path.split('.').fold(&mut spec, |schema, field| &mut schema["properties"][field]) = Value::Null;
    }
    let description = "Shapes the matching pods of its own namespace.";
    json_patch::merge(schema, &json!({"title": kind.name, "description": description, "properties": {"spec": spec}}));
    if let Value::Array(columns) = &mut crd["spec"]["versions"][0]["additionalPrinterColumns"] {
        columns.retain(|column| column["name"] != "Namespaces");
    }
    let names = json!({"kind": kind.name, "plural": kind.plural, "singular": "namespacedpoddefault", "shortNames": [kind.short]});
    let name = kind.resource();
    json_patch::merge(&mut crd, &json!({"metadata": {"name": name}, "spec": {"scope": "Namespaced", "names": names}}));
    crd
}
