//! A PodTemplate as Flyte uses it. The policy gives task pods the template, and publishes it under its old name.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::Tool;
use super::draft::{Draft, object_of, pod_metadata, take};
use crate::api::poddefaults::FORBIDDEN_FIELDS;
use crate::manifest::schema::known;
use crate::pod::{ContainerList, is_reserved, is_unset, name_of, set_field, text};

pub const TOOL: Tool = Tool { name: "Flyte", api_version: "v1", kind: "PodTemplate", schema: || &SCHEMA, rewrite };

/// Flyte puts this label on every task's pod.
const TASK_LABEL: &str = "execution-id";
/// A PodTemplate's container needs an image, so people give one of these where they mean none.
const PLACEHOLDERS: [&str; 2] = ["docker-noop", "pause"];

static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let metadata = known::only(&known::metadata(), &["labels", "annotations", "creationTimestamp"]);
    known::resource("template", known::object([("metadata", metadata), ("spec", known::pod_spec().clone())]))
});

fn rewrite(mut original: Value, draft: &mut Draft<'_>) -> Value {
    let mut theirs = take(&mut original, "template");

    let mut pod = take(&mut theirs, "spec");

    for (field, _, advice) in FORBIDDEN_FIELDS {
        if !is_unset(&take(&mut pod, field)) {
            draft.note(&format!("template.spec.{field}"), format!("dropped, since a policy cannot set it; {advice}"));
        }
    }
    ContainerList::BOTH.into_iter().for_each(|list| remove_images(&mut pod, list, draft));
    let template = object_of([("metadata", pod_metadata(&theirs["metadata"])), ("spec", pod)]);

    let mut spec = json!({
        "selector": {"matchExpressions": [{"key": TASK_LABEL, "operator": "Exists"}]},
        "podTemplate": {"name": original["metadata"]["name"]},
    });
    set_field(&mut spec, "template", template);
    draft.came_from("spec.template", "template");
    draft.came_from("spec.podTemplate.name", "metadata.name");
    draft
        .note("", "delete this PodTemplate, since the policy publishes one of that name and replaces none but its own");
    draft.note_once(
        "a policy is for its PodTemplate's namespace alone; for the one in Flyte's own namespace, which served every \
         namespace, widen spec.namespaces or use spec.namespaceSelector",
    );
    draft.policy(&original["metadata"], spec)
}

/// In a policy an image adds a container. Flyte added only init containers, and those only before 1.14.
fn remove_images(pod: &mut Value, list: ContainerList, draft: &mut Draft<'_>) {
    let containers = pod.get_mut(list.field).and_then(Value::as_array_mut).into_iter().flatten();
    for (index, container) in containers.enumerate().filter(|(_, container)| !is_unset(&container["image"])) {
        let name = name_of(container);
        let path = format!("template.spec.{}[{index}]", list.field);
        let message = if is_reserved(name) {
            format!("removed, since {name:?} only changes a pod's own containers")
        } else if list == ContainerList::PLAIN {
            format!("removed, since Flyte adds no container; the entry changes a pod's own {name:?}")
        } else if is_placeholder(text(&container["image"])) {
            format!("removed, since it is a placeholder; the entry changes a pod's own {name:?}")
        } else {
            let message = format!(
                "every task's pod now gets {name:?}, where Flyte since 1.14 only changed a task's own init \
                 container of that name; remove its image to keep that"
            );
            draft.note(&path, message);
            continue;
        };
        draft.note(&format!("{path}.image"), message);
        take(container, "image");
    }
}

fn is_placeholder(image: &str) -> bool {
    let last_part = image.rsplit('/').next().unwrap_or(image);
    last_part.split([':', '@']).next().is_some_and(|repository| PLACEHOLDERS.contains(&repository))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_known_by_its_whole_name() {
        for image in ["pause", "registry.k8s.io/pause:3.9", "example.com:5000/a/docker-noop@sha256:0f"] {
            assert!(is_placeholder(image), "{image}");
        }
        for image in ["pause-and-resume", "pause/tool:1", "tool:pause"] {
            assert!(!is_placeholder(image), "{image}");
        }
    }
}
