//! What a cluster does around admission, since both command lines see only files.

use serde_json::{Value, json};

const HASH: &str = "6d4f8b7c9d";

/// The pod as the API server shows it to a webhook, with the defaults that a rule could notice.
pub fn as_admitted(mut pod: Value) -> Value {
    let lost = |key: &str| json!({"key": format!("node.kubernetes.io/{key}"), "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
    let token =
        json!({"name": "kube-api-access-x", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}});
    for (list, entry) in [("tolerations", lost("not-ready")), ("tolerations", lost("unreachable")), ("volumes", token)]
    {
        let mut entries = pod["spec"][list].as_array().cloned().unwrap_or_default();
        entries.extend((!entries.contains(&entry)).then_some(entry));
        pod["spec"][list] = entries.into();
    }
    for container in pod["spec"]["containers"].as_array_mut().unwrap() {
        for (resource, limit) in container["resources"]["limits"].as_object().cloned().unwrap_or_default() {
            if container["resources"]["requests"][&resource].is_null() {
                container["resources"]["requests"][&resource] = limit;
            }
        }
        container.as_object_mut().unwrap().retain(|_, value| *value != json!({"limits": null}));
    }
    pod
}

pub fn deployment(name: &Value, namespace: &Value, template: &Value) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": namespace},
        "spec": {"selector": {"matchLabels": template["metadata"]["labels"]}, "template": template},
    })
}

/// A pod as the Deployment's ReplicaSet sends it.
pub fn pod_of(deployment: &Value) -> Value {
    let set = format!("{}-{HASH}", deployment["metadata"]["name"].as_str().unwrap());
    let mut pod = deployment["spec"]["template"].clone();
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": set, "uid": "1", "controller": true});
    let metadata = json!({
        "name": format!("{set}-x"), "namespace": deployment["metadata"]["namespace"],
        "labels": {"pod-template-hash": HASH}, "ownerReferences": [owner],
    });
    json_patch::merge(&mut pod, &json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}));
    as_admitted(pod)
}
