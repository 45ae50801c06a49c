//! Kubeflow's PodDefault, whose flat fields become a policy's template.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::Tool;
use super::draft::{Draft, object_of, pod_metadata, take};
use crate::manifest::schema::known;
use crate::pod::{ContainerList, is_unset, items, set_field};

pub const TOOL: Tool =
    Tool { name: "Kubeflow", api_version: "kubeflow.org/v1alpha1", kind: "PodDefault", schema: || &SCHEMA, rewrite };

const DESCRIPTION: &str = "kubernetes.io/description";

/// Fields that a pod spec has under the same name.
const POD_FIELDS: [&str; 6] = [
    "volumes",
    "tolerations",
    "imagePullSecrets",
    "serviceAccountName",
    "automountServiceAccountToken",
    "initContainers",
];
/// Fields of a container, by the entry that takes them.
const CONTAINER_FIELDS: [(&str, &[&str]); 2] = [
    (ContainerList::PLAIN.every, &["env", "envFrom", "volumeMounts"]),
    (ContainerList::PLAIN.main, &["command", "args"]),
];

static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let containers = &known::pod_spec()["properties"]["containers"];
    let policy = known::ours("PodDefaults").unwrap_or(&Value::Null);
    let mut spec = known::only(known::pod_spec(), &POD_FIELDS);
    let fields = &mut spec["properties"];
    for field in CONTAINER_FIELDS.into_iter().flat_map(|(_, fields)| fields) {
        fields[field] = containers["items"]["properties"][field].clone();
    }
    fields["labels"] = known::string_map();
    fields["annotations"] = known::string_map();
    fields["sidecars"] = containers.clone();
    fields["selector"] = policy["properties"]["spec"]["properties"]["selector"].clone();
    fields["desc"] = json!({"type": "string"});
    spec["required"] = json!(["selector"]);
    known::resource("spec", spec)
});

fn rewrite(mut original: Value, draft: &mut Draft<'_>) -> Value {
    let mut theirs = take(&mut original, "spec");
    note_changes(&theirs, draft);
    for list in ["sidecars", "initContainers"] {
        draft.refuse_reserved(&theirs[list], &format!("spec.{list}"), &[]);
    }
    let mut spec = json!({"selector": take(&mut theirs, "selector")});
    if !is_unset(&theirs["initContainers"]) {
        spec["initContainerPosition"] = "Last".into();
    }

    let mut pod = object_of(POD_FIELDS.map(|field| (field, theirs[field].clone())));
    set_field(&mut pod, "containers", containers(&theirs, draft).into());
    set_field(&mut spec, "template", object_of([("metadata", pod_metadata(&theirs)), ("spec", pod)]));
    for ours in ["spec.template", "spec.template.metadata", "spec.template.spec"] {
        draft.came_from(ours, "spec");
    }

    let mut policy = draft.policy(&original["metadata"], spec);
    if !is_unset(&theirs["desc"]) {
        policy["metadata"]["annotations"][DESCRIPTION] = take(&mut theirs, "desc");
    }
    policy
}

fn containers(theirs: &Value, draft: &mut Draft<'_>) -> Vec<Value> {
    let mut entries = Vec::new();
    let path = |index: usize| format!("spec.template.spec.containers[{index}]");
    draft.came_from("spec.template.spec.containers", "spec.sidecars");
    for (name, fields) in CONTAINER_FIELDS {
        let mut entry = object_of(fields.iter().map(|field| (*field, theirs[field].clone())));
        if !entry.is_null() {
            entry["name"] = name.into();
            draft.came_from(path(entries.len()), "spec");
            entries.push(entry);
        }
    }
    for (index, sidecar) in items(&theirs["sidecars"]).iter().enumerate() {
        draft.came_from(path(entries.len()), format!("spec.sidecars[{index}]"));
        entries.push(sidecar.clone());
    }
    entries
}

fn note_changes(theirs: &Value, draft: &mut Draft<'_>) {
    let first_given = |fields: &[&'static str]| fields.iter().copied().find(|field| !is_unset(&theirs[field]));
    let [(_, for_every), (_, for_main)] = CONTAINER_FIELDS;
    let changes = [
        (first_given(&["serviceAccountName"]), "a pod that names a service account of its own now keeps it"),
        (first_given(&["automountServiceAccountToken"]), "a pod that sets this itself now keeps its own value"),
        (first_given(&["envFrom"]), "Kubeflow put these last, where they won; a container's own envFrom now wins"),
        (first_given(for_main), "command and args reach only a pod's primary container, unless it has its own command"),
        (first_given(for_every).and(first_given(&["sidecars"])), "they get env, envFrom and volumeMounts too"),
    ];
    for (field, message) in changes {
        field.into_iter().for_each(|field| draft.note(&format!("spec.{field}"), message));
    }
    draft.note_once(
        "the annotation poddefault.admission.kubeflow.org/exclude is not read; a pod opts out with the label \
         podtailor.dev/skip: \"true\"",
    );
    draft.note_once(
        "Kubeflow's notebook form lists PodDefaults; to stay in it, keep this one with only its selector and desc",
    );
}
