//! The PodTemplate that policies publish, for tools such as Flyte that read one.

use serde_json::{Value, json};

use crate::admission::validity::{self, Effort, MergeResult, ValidMerge, ValidationContext};
use crate::admission::with_layers;
use crate::inventory::{Namespace, fingerprint};
use crate::merge::{Detail, Fence, Layer, Names, Note, Origins, volumes};
use crate::pod::{ContainerList, is_unset, items};
use crate::policy::AcceptedPolicy;
use crate::policy::variables::{Sources, with_stand_ins};

const PLACEHOLDER_IMAGE: &str = "registry.k8s.io/pause:3.10";

/// The templates and overrides of the policies that share one name, folded and made valid.
pub struct PublishedTemplate<'a> {
    /// The strongest first, whose name the object bears in its label.
    policies: Vec<&'a AcceptedPolicy>,
    valid: Value,
    /// Notes on the parts that were left out, because they are valid only beside a pod's own fields.
    skipped: Vec<Note>,
}

impl<'a> PublishedTemplate<'a> {
    /// `policies` has at least one, and the strongest first.
    pub fn new(policies: &[&'a AcceptedPolicy], namespace: &Namespace) -> Self {
        let effects = Vec::from_iter(policies.iter().map(|policy| (*policy, policy.effect())));
        with_layers(&effects, Sources::new(namespace, None), |layers, omitted| {
            let literal = |layer| Layer {
                names: Names::Literal,
                removals: &[],
                init_container_position: Default::default(),
                ..layer
            };
            let MergeResult { pod, notes } = made_valid(&Vec::from_iter(layers.into_iter().map(literal)));
            let skipped = notes.into_iter().chain(omitted).filter(|note| note.skip().is_some()).collect();
            Self { policies: policies.to_vec(), valid: pod, skipped }
        })
    }

    /// A key that is equal for namespaces that get the same PodTemplate from [`Self::new`].
    pub fn dedup_key(policies: &[&AcceptedPolicy], namespace: &Namespace) -> u64 {
        let values = |policy: &&'_ AcceptedPolicy| {
            let values =
                policy.rules().variables.iter().map(|variable| Sources::new(namespace, None).value_of(variable));
            fingerprint(&(policy.name(), Vec::from_iter(values)))
        };
        fingerprint(&Vec::from_iter(policies.iter().map(values)))
    }

    pub fn policies(&self) -> &[&'a AcceptedPolicy] {
        &self.policies
    }

    /// The paths of that policy's parts that need a pod.
    pub fn left_out(&self, policy: &AcceptedPolicy) -> impl Iterator<Item = &str> {
        self.skipped.iter().filter(|note| &*note.source == policy.name()).map(|note| &*note.path)
    }

    /// The object for one namespace. If several policies share it, each is an owner, so that it is deleted with the
    /// last. A preview's policies have no UIDs.
    pub fn published_in(&self, namespace: &str) -> Value {
        let mut object = self.object(json!({"name": self.policies[0].pod_template_name(), "namespace": namespace}));
        if self.policies.len() > 1 && self.policies.iter().all(|policy| !policy.uid().is_empty()) {
            object["metadata"]["ownerReferences"] = json!(super::owned_by_all(&self.policies));
        }
        object
    }

    /// An object for a dry run, which shows what the API server makes of the published ones.
    pub fn sample(&self, namespace: &str) -> Value {
        self.object(json!({"generateName": "sample-", "namespace": namespace}))
    }

    fn object(&self, mut metadata: Value) -> Value {
        metadata["labels"] = json!(super::owner_labels(self.policies[0].name()));
        object(metadata, self.valid.clone())
    }
}

/// A PodTemplate that the API server must take in a dry run.
pub struct Trial {
    /// The part of the policy that it stands for: `template` or `override`.
    pub field: &'static str,
    pub object: Value,
}

/// The dry runs that check a policy. They include the parts that a published PodTemplate leaves out, since those reach
/// pods too, and a fault in them would stop a pod.
pub fn trials(policy: &AcceptedPolicy, namespace: &str) -> Vec<Trial> {
    let effects = [policy.effect()].into_iter().chain(policy.debug_effect());
    let parts = effects.flat_map(|effect| [("template", &effect.template), ("override", &effect.overlay)]);
    let mut trials = Vec::new();
    for (field, part) in parts.filter(|(_, part)| !part.is_null()) {
        let mut part = with_stand_ins(&policy.rules().variables, part);
        volumes::complete_with_stand_ins(&mut part);
        let layers = [Layer { names: Names::Literal, ..Layer::new(policy.name(), &part) }];
        let whole = with_images(validity::with_stand_ins(|| blank(&layers), layers[0].clone()));
        let mut templates = vec![whole, made_valid(&layers).pod];
        templates.dedup();
        let metadata = || json!({"generateName": "trial-", "namespace": namespace});
        trials.extend(templates.into_iter().map(|template| Trial { field, object: object(metadata(), template) }));
    }
    trials
}

fn made_valid(layers: &[Layer<'_>]) -> MergeResult {
    let origins = Origins::new(layers, &Value::Null, &[], |_, _, _| false);
    let context =
        ValidationContext { fence: Fence::new(layers, &Value::Null, &origins), origins, ..Default::default() };
    let merge = ValidMerge { own: &|| blank(layers), layers, context: &context, guards: &[&context.fence] };
    let MergeResult { pod, notes } = merge.run(&[], &mut Effort::new(Detail::Brief));
    MergeResult { pod: with_images(pod), notes }
}

/// The template to merge into. It has a container if no layer brings one, since a PodTemplate needs one.
fn blank(layers: &[Layer<'_>]) -> Value {
    let plain = ContainerList::PLAIN;
    let mut parts = layers.iter().flat_map(|layer| [layer.template, layer.overlay]);
    let has_one = parts.any(|part| !items(&part["spec"][plain.field]).is_empty());
    if has_one { json!({}) } else { json!({"spec": {plain.field: [{"name": plain.every}]}}) }
}

fn object(metadata: Value, template: Value) -> Value {
    let mut object = json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": metadata});
    object["template"] = template;
    object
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
