//! The PodTemplate that a policy publishes, for tools such as Flyte that read one.

use serde_json::{Value, json};

use crate::defaults::{AcceptedPolicy, validity};
use crate::merge::{ContainerList, Detail, Layer, Names, Note, is_unset, items};

const PLACEHOLDER_IMAGE: &str = "registry.k8s.io/pause:3.10";

/// A policy's template, made valid.
pub struct Template<'a> {
    policy: &'a AcceptedPolicy,
    /// With a container, and an image in each.
    complete: Value,
    valid: Value,
    /// The paths of the parts that are valid only beside a pod's own fields.
    pub left_out: Vec<String>,
}

impl<'a> Template<'a> {
    pub fn new(policy: &'a AcceptedPolicy) -> Self {
        let complete = with_images(policy.template().clone());
        let validity::Guarded { pod, notes } = validity::merge_valid(
            || json!({}),
            &[literal(policy, &complete)],
            &validity::Surroundings::default(),
            &mut validity::Effort::new(Detail::Brief),
        );
        let left_out = notes.into_iter().filter(|note| note.skip().is_some()).map(|Note { path, .. }| path).collect();
        Self { policy, complete, valid: pod, left_out }
    }

    pub fn name(&self) -> &'a str {
        self.policy.spec().pod_template.name.as_deref().filter(|name| !name.is_empty()).unwrap_or(self.policy.name())
    }

    /// The PodTemplate for one namespace; none if the policy publishes none.
    pub fn published_in(&self, namespace: &str) -> Option<Value> {
        let metadata =
            json!({"name": self.name(), "namespace": namespace, "labels": super::owner_labels(self.policy.name())});
        self.policy.spec().pod_template.enabled.then(|| object(metadata, &self.valid))
    }

    /// For a dry run that shows what the API server makes of the published ones.
    pub fn sample(&self, namespace: &str) -> Value {
        object(
            json!({"generateName": "sample-", "namespace": namespace, "labels": super::owner_labels(self.policy.name())}),
            &self.valid,
        )
    }

    /// The PodTemplates that the API server must take in a dry run. Together they hold what was left out too, as that
    /// reaches pods, where a fault in it would stop them.
    pub fn trials(&self, namespace: &str) -> Vec<Value> {
        let mut templates =
            vec![validity::with_stand_ins(|| json!({}), literal(self.policy, &self.complete)), self.valid.clone()];
        templates.dedup();
        templates
            .iter()
            .map(|template| object(json!({"generateName": "trial-", "namespace": namespace}), template))
            .collect()
    }
}

fn object(metadata: Value, template: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": metadata, "template": template})
}

fn literal<'a>(policy: &AcceptedPolicy, template: &'a Value) -> Layer<'a> {
    Layer { names: Names::Literal, ..Layer::new(policy.name(), template) }
}

fn with_images(mut template: Value) -> Value {
    let plain = ContainerList::PLAIN;
    if items(&template["spec"][plain.field]).is_empty() {
        json_patch::merge(&mut template, &json!({"spec": {plain.field: [{"name": plain.every}]}}));
    }
    for list in ContainerList::BOTH {
        let containers = template["spec"].get_mut(list.field).and_then(Value::as_array_mut).into_iter().flatten();
        for container in containers.filter(|container| is_unset(&container["image"])) {
            json_patch::merge(container, &json!({"image": PLACEHOLDER_IMAGE}));
        }
    }
    template
}
