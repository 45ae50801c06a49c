//! A generation of a policy that passed validation.

use std::cmp::Reverse;
use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::validate;
use crate::api::poddefaults::FailurePolicy;
use crate::api::selector::{Operator, Requirement};
use crate::api::{PodDefaults, PodDefaultsSpec, Problem, Selector, labels, names, stored};
use crate::merge::{Layer, is_unset, lint};

#[derive(Clone, Debug, PartialEq)]
pub struct AcceptedPolicy {
    name: Arc<str>,
    /// Empty for one that is in no cluster.
    uid: String,
    generation: i64,
    accepted: Option<Timestamp>,
    revision: String,
    spec: PodDefaultsSpec,
    /// `{metadata, spec}`, ready to merge.
    template: Value,
}

impl AcceptedPolicy {
    /// The policy's spec as it is written.
    pub fn accept(policy: &PodDefaults) -> Result<Self, Vec<Problem>> {
        let problems = validate(policy);
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(Self::new(policy, policy.metadata.generation.unwrap_or(1), &policy.spec))
    }

    /// The generation that a live policy's status says is in force, if any is and this release can read all of it.
    pub fn in_force(policy: &PodDefaults) -> Option<Self> {
        let status = policy.status.as_ref().filter(|_| policy.metadata.deletion_timestamp.is_none())?;
        let spec = stored::read_whole(status.accepted_spec.as_ref()?).ok()?;
        let mut in_force = Self::new(policy, status.accepted_generation?, &spec);
        // The switch for an emergency, which must also work on a policy that is suspended or has a bad edit.
        in_force.spec.webhook.enabled &= policy.spec.webhook.enabled;
        in_force.spec.suspend = policy.spec.suspend;
        in_force.accepted = status.accepted_time.as_ref().map(|time| time.0);
        Some(in_force)
    }

    /// [`Self::in_force`], of an object whose spec need not parse.
    pub fn stored(mut object: Value) -> Option<Self> {
        let (enabled, suspend) = (object["spec"]["webhook"]["enabled"] != false, object["spec"]["suspend"] == true);
        let spec = json!({"webhook": {"enabled": enabled}, "suspend": suspend});
        object.as_object_mut()?.insert("spec".into(), spec);
        Self::in_force(&serde_json::from_value(object).ok()?)
    }

    fn new(policy: &PodDefaults, generation: i64, spec: &PodDefaultsSpec) -> Self {
        let mut template = json!(spec.template);
        if let Some(Value::Object(pod)) = template.get_mut("spec")
            && let Some(account) = pod.remove("serviceAccount").filter(|account| !is_unset(account))
        {
            pod.insert("serviceAccountName".into(), account);
        }
        // Running pods hold this hash: if the same policy gave another, an upgrade would call them all outdated.
        let effect = json!([template, spec.priority, spec.exclude_containers, spec.init_container_position]);
        Self {
            name: policy.metadata.name.as_deref().unwrap_or_default().into(),
            uid: policy.metadata.uid.clone().unwrap_or_default(),
            generation,
            accepted: None,
            revision: names::short_hash(effect.to_string(), 10),
            spec: spec.clone(),
            template,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn shared_name(&self) -> &Arc<str> {
        &self.name
    }

    pub fn uid(&self) -> &str {
        &self.uid
    }

    /// When it came into force.
    pub fn accepted(&self) -> Option<Timestamp> {
        self.accepted
    }

    pub fn is_fail_open(&self) -> bool {
        self.spec.webhook.enabled && self.spec.webhook.failure_policy == FailurePolicy::Ignore
    }

    /// What it asks of a namespace's labels. A list of names is a rule too, and comes first.
    pub(super) fn namespace_rules(&self) -> impl Iterator<Item = Requirement> {
        let named =
            self.spec.namespaces.iter().map(|names| Requirement::new(labels::NAMESPACE_NAME, Operator::In, names));
        named.chain(self.spec.namespace_selector.iter().flat_map(Selector::requirements))
    }

    pub(super) fn pod_rules(&self) -> impl Iterator<Item = Requirement> {
        self.spec.selector.iter().flat_map(Selector::requirements)
    }

    pub fn generation(&self) -> i64 {
        self.generation
    }

    /// A hash of what decides its effect on a pod.
    pub fn revision(&self) -> &str {
        &self.revision
    }

    pub fn spec(&self) -> &PodDefaultsSpec {
        &self.spec
    }

    /// The parts of the template that reach no pod, although their author may expect them to.
    pub fn ignored(&self) -> Vec<Problem> {
        lint::ignored(&self.template["spec"], "spec.template.spec")
    }

    /// Sorts the winner of a clash first.
    pub(super) fn precedence(&self) -> (Reverse<i32>, &str) {
        (Reverse(self.spec.priority), &self.name)
    }

    pub(super) fn template(&self) -> &Value {
        &self.template
    }

    pub(super) fn layer(&self) -> Layer<'_> {
        Layer {
            exclude_containers: &self.spec.exclude_containers,
            init_container_position: self.spec.init_container_position,
            ..Layer::new(self.name.clone(), &self.template)
        }
    }
}
