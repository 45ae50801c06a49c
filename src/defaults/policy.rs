//! A generation of a policy that passed validation.

use std::cmp::Reverse;
use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::effect::{EPHEMERAL, Effect};
use super::rollout::Staging;
use super::{rollout, validate};
use crate::api::poddefaults::FailurePolicy;
use crate::api::rollout::{EVERY_WORKLOAD, Rollout, RolloutStatus};
use crate::api::selector::{Operator, Requirement};
use crate::api::stored::StoredSpec;
use crate::api::tailoring::Source;
use crate::api::{Kind, PodDefaults, PodDefaultsSpec, Problem, Selector, labels, names};
use crate::inventory::{Key, fingerprint};
use crate::merge::{Tier, entries, is_unset, lint};

#[derive(Clone, Debug, PartialEq)]
pub struct AcceptedPolicy {
    /// `NAMESPACE/NAME` for a team policy.
    name: Arc<str>,
    team: Option<String>,
    /// Empty for one that is in no cluster.
    uid: String,
    generation: i64,
    accepted: Option<Timestamp>,
    revision: String,
    spec: PodDefaultsSpec,
    effect: Effect,
    debug_effect: Option<Box<Effect>>,
    content_rule: Option<u64>,
    staging: Option<Box<Staging>>,
    /// Whether this is what a [`Staging`] keeps of the settled spec.
    is_settled_version: bool,
}

impl AcceptedPolicy {
    /// The policy's spec as it is written, staged beside what its status says is settled.
    pub fn accept(policy: &PodDefaults) -> Result<Self, Vec<Problem>> {
        let problems = validate(policy);
        if !problems.is_empty() {
            return Err(problems);
        }
        let mut accepted = Self::new(policy, policy.metadata.generation.unwrap_or(1), &policy.spec);
        accepted.stage(policy, rollout::status_for(policy, &accepted).as_ref());
        // With nothing settled, a preview shows where the rollout ends.
        accepted.staging.take_if(|staging| staging.percent == EVERY_WORKLOAD && staging.settled.is_none());
        Ok(accepted)
    }

    /// The generation that a live policy's status says is in force, if any is and this release can read all of it.
    pub fn in_force(policy: &PodDefaults) -> Option<Self> {
        let status = policy.status.as_ref().filter(|_| policy.metadata.deletion_timestamp.is_none())?;
        let spec: PodDefaultsSpec = status.accepted_spec.as_ref()?.read()?;
        // Mostly they are equal, and then the resource's templates are shared instead of being held twice.
        let spec = if spec == policy.spec { &policy.spec } else { &spec };
        let mut in_force = Self::new(policy, status.accepted_generation?, spec);
        // The switch for an emergency, which must also work on a policy that is suspended or has a bad edit.
        in_force.spec.webhook.enabled &= policy.spec.webhook.enabled;
        in_force.spec.suspend = policy.spec.suspend;
        in_force.accepted = status.accepted_time.as_ref().map(|time| time.0);
        in_force.stage(policy, status.rollout.as_ref());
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
        let effect = Effect::on_pods(spec);
        let key = Key::new(policy.team().unwrap_or_default(), policy.metadata.name.as_deref().unwrap_or_default());
        let has_fragments = spec.r#match.is_some() || !spec.exclude.is_empty();
        Self {
            name: key.to_string().into(),
            team: policy.team().map(str::to_owned),
            uid: policy.metadata.uid.clone().unwrap_or_default(),
            generation,
            accepted: None,
            revision: revision(spec, &effect.template),
            spec: spec.clone(),
            effect,
            debug_effect: Effect::on_debug_containers(spec).map(Box::new),
            staging: None,
            is_settled_version: false,
            content_rule: has_fragments.then(|| fingerprint(&(policy.team(), &spec.r#match, &spec.exclude))),
        }
    }

    /// Stages an edit as the operator would, beside what the `stored` policy has settled.
    pub fn take_the_place_of(&mut self, mut stored: Value) {
        stored["spec"] = json!(self.spec);
        if let Some(edited) = serde_json::from_value(stored).ok().and_then(|it| Self::accept(&it).ok()) {
            self.staging = edited.staging;
        }
    }

    fn stage(&mut self, resource: &PodDefaults, status: Option<&RolloutStatus>) {
        let Some((Rollout { percent, restart }, status)) = self.spec.rollout.zip(status) else { return };
        let settled = status.settled_spec.as_ref().and_then(StoredSpec::read::<PodDefaultsSpec>);
        let settled = settled.map(|mut spec| {
            spec.webhook.enabled &= self.spec.webhook.enabled;
            PodDefaultsSpec { rollout: self.spec.rollout, suspend: self.spec.suspend, ..spec }
        });
        let percent = if status.halt.is_some() { 0 } else { percent };
        if settled.as_ref() != Some(&self.spec) && (percent < EVERY_WORKLOAD || restart.is_some()) {
            let version = |spec| Self {
                accepted: self.accepted,
                is_settled_version: true,
                ..Self::new(resource, self.generation, &spec)
            };
            self.staging = Some(Box::new(Staging { percent, settled: settled.map(version) }));
        }
    }

    pub fn staging(&self) -> Option<&Staging> {
        self.staging.as_deref()
    }

    /// As it is once it has reached every workload.
    #[must_use]
    pub fn unstaged(self) -> Self {
        Self { staging: None, ..self }
    }

    /// Itself, and while it is staged, its settled spec.
    pub fn versions(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.staging().and_then(|staging| staging.settled.as_ref()))
    }

    /// The version that its PodTemplates hold. None for a new policy that is staged.
    pub fn settled(&self) -> Option<&Self> {
        self.staging().map_or(Some(self), |staging| staging.settled.as_ref())
    }

    pub fn is_settled_version(&self) -> bool {
        self.is_settled_version
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn key(&self) -> Key {
        Key::of_policy(&self.name)
    }

    /// The namespace of a team policy.
    pub fn team(&self) -> Option<&str> {
        self.team.as_deref()
    }

    pub fn tier(&self) -> Tier {
        if self.team.is_some() { Tier::Team } else { Tier::Cluster }
    }

    pub fn kind(&self) -> Kind {
        Kind::of_policy(self.team().unwrap_or_default())
    }

    /// The names of the only namespaces in its scope.
    pub fn namespaces(&self) -> Option<&[String]> {
        self.team.as_ref().map(std::slice::from_ref).or(self.spec.namespaces.as_deref())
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
        self.spec.webhook.enabled && self.versions().all(|it| it.spec.webhook.failure_policy == FailurePolicy::Ignore)
    }

    /// What it asks of a namespace's labels. A list of names is a rule too, and comes first.
    pub(super) fn namespace_rules(&self) -> impl Iterator<Item = Requirement> {
        let named =
            self.namespaces().into_iter().map(|names| Requirement::new(labels::NAMESPACE_NAME, Operator::In, names));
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
        let parts = [(&self.spec.template, "spec.template.spec"), (&self.spec.r#override, lint::OVERRIDE)];
        parts.into_iter().flat_map(|(part, path)| lint::ignored(&part.spec, path)).collect()
    }

    /// Sorts first the one whose template wins a clash. Each namespace's team policies stand together.
    pub fn precedence(&self) -> (Tier, Option<&str>, Reverse<i32>, &str) {
        (self.tier(), self.team(), Reverse(self.spec.priority), &self.name)
    }

    pub(super) fn effect(&self) -> &Effect {
        &self.effect
    }

    pub(super) fn debug_effect(&self) -> Option<&Effect> {
        self.debug_effect.as_deref()
    }

    pub fn reaches_debug_containers(&self) -> bool {
        self.debug_effect.is_some()
    }

    /// Equal for policies of one team, or of the cluster, with the same `match` and `exclude`. None without them.
    pub fn content_rule(&self) -> Option<u64> {
        self.content_rule
    }

    /// Whether nothing that a pod's author writes excuses the pod.
    pub fn forbids_opting_out(&self) -> bool {
        self.spec.allow_opt_out == Some(false)
    }

    /// Whether what it gives depends on values that are gone once policies have been applied.
    pub(super) fn reads_the_pod(&self) -> bool {
        !self.spec.variables.is_empty() || self.spec.match_containers.is_some()
    }

    pub fn reads_namespace_metadata(&self) -> bool {
        self.spec.variables.iter().flat_map(|variable| &variable.from).any(Source::reads_namespace_metadata)
    }

    /// Whether the result can depend on what the API server puts in this field of a pod's spec.
    pub fn concerns(&self, field: &str) -> bool {
        let Effect { template, removals, overlay } = &self.effect;
        [template, overlay].iter().any(|part| !is_unset(&part["spec"][field]))
            || removals.iter().any(|removal| removal.is_in_spec(field))
            || self.content_rule.is_some()
            || self.reads_the_pod()
    }

    pub fn pod_template_name(&self) -> &str {
        let own_name = || self.name.rsplit('/').next().unwrap_or_default();
        self.spec.pod_template.name.as_deref().filter(|name| !name.is_empty()).unwrap_or_else(own_name)
    }
}

/// Running pods hold this hash: if the same policy gave another, an upgrade would call them all outdated. So the fields
/// that the first release lacked count only where they are used.
fn revision(spec: &PodDefaultsSpec, template: &Value) -> String {
    let mut effect = vec![
        template.clone(),
        json!(spec.priority),
        json!(spec.exclude_containers),
        json!(spec.init_container_position),
    ];
    let later = json!({
        "match": spec.r#match, "exclude": spec.exclude, "matchContainers": spec.match_containers,
        "allowOptOut": spec.allow_opt_out.filter(|allows| !allows), "variables": spec.variables, "remove": spec.remove,
        "override": spec.r#override, "images": spec.images, EPHEMERAL: spec.template.spec[EPHEMERAL],
    });
    let used =
        Value::from_iter(entries(&later).filter(|(_, value)| !is_unset(value)).map(|(name, it)| (name, it.clone())));
    effect.extend((!is_unset(&used)).then_some(used));
    names::short_hash(Value::from(effect).to_string(), 10)
}
