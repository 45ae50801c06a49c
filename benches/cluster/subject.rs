//! The pod that every arm is given, and the change that each must make to it.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::harness::*;

pub fn pod_spec() -> Value {
    json!({
        "containers": [{
            "name": "main",
            "image": BUSYBOX,
            "command": ["httpd", "-f", "-p", "8080"],
            "env": [{"name": "MODE", "value": "production"}, {"name": "REGION", "value": "north"}],
            "ports": [{"name": "http", "containerPort": 8080}],
            "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}, "limits": {"memory": "128Mi"}},
            "readinessProbe": {"httpGet": {"path": "/", "port": "http"}},
            "volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}],
        }],
        "volumes": [{"name": "scratch", "emptyDir": {}}],
    })
}

pub fn labels(name: &str) -> Value {
    json!({"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "shop", "app.kubernetes.io/version": "1.4.2"})
}

pub fn web_pod(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": labels(name)}, "spec": pod_spec()})
}

/// Change `n` gives the pod the label `change-n`, and each container the variable `CHANGE_n`.
fn change(n: usize, value: &str) -> Value {
    json!({
        "metadata": {"labels": {format!("change-{n}"): value}},
        "spec": {"containers": [{"name": "default", "env": [{"name": format!("CHANGE_{n}"), "value": value}]}]},
    })
}

pub fn policy(n: usize) -> Value {
    json!({"template": change(n, "made")})
}

/// What [`tailoring_policy`] makes of the pod's image.
pub const MIRRORED: &str = "mirror.example.com/0/busybox:1";
/// A namespace under [`tailoring_policy`] needs this label, with the value `made`.
pub const STATE_LABEL: &str = "state";

/// A `match` that the pod fits, by a label and by its container.
pub fn fitting_match() -> Value {
    let container = json!({"image": "*/busybox:*", "resources": {"limits": {"memory": "*"}}});
    let labels = json!({"app.kubernetes.io/part-of": "sh*"});
    json!({"match": [{"metadata": {"labels": labels}, "spec": {"containers": [container]}}]})
}

/// Change `n` again, as an `override` behind a `match`, with its value from a variable. Each has an `images` entry too,
/// and the first one's holds for the pod.
pub fn tailoring_policy(n: usize) -> Value {
    let from = if n == 0 { "docker.io/local".to_owned() } else { format!("registry-{n}.example.com") };
    fitting_match().with(json!({
        "variables": [{"name": "STATE", "from": [{"podLabel": STATE_LABEL}, {"namespaceLabel": STATE_LABEL}]}],
        "override": change(n, "$(STATE)"),
        "images": [{"from": from, "to": format!("mirror.example.com/{n}")}],
    }))
}

/// Fails unless the pod has the first `count` changes, and no more.
pub fn expect_changes(pod: &Value, count: usize) -> Result<()> {
    let variables = &pod["spec"]["containers"][0]["env"];
    let has = |n| {
        pod["metadata"]["labels"][format!("change-{n}")] == "made"
            && variables.named(&format!("CHANGE_{n}"))["value"] == "made"
    };
    ensure!((0..count).all(has) && variables.items().len() == 2 + count, "a pod lacks its {count} changes: {pod}");
    Ok(())
}

/// Fails unless the webhook's answer has a patch that gives the review's pod the first `count` changes.
pub fn expect_answer(review: &Value, answer: &[u8], count: usize) -> Result<()> {
    let answer: Value = serde_json::from_slice(answer)?;
    let patch = answer["response"]["patch"].as_str().with_context(|| format!("the pod got no patch: {answer}"))?;
    let patch: json_patch::Patch = serde_json::from_slice(&BASE64_STANDARD.decode(patch)?)?;
    let mut pod = review["request"]["object"].clone();
    json_patch::patch(&mut pod, &patch)?;
    expect_changes(&pod, count)
}
