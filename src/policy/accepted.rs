//! A generation of a policy that passed validation.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::copies::{self, PolicyCopy};
use super::effect::Effect;
use super::revision::revision;
use super::rules::Rules;
use super::staging::{self, Staging};
use super::teams;
use super::validate::validate;
use super::variables::conditions;
use crate::api::copies::TrackedContent;
use crate::api::poddefaults::{FailurePolicy, PodTemplate, WebhookSettings};
use crate::api::rollout::{EVERY_WORKLOAD, Rollout, RolloutStatus};
use crate::api::selector::{Operator, Requirement};
use crate::api::stored::StoredSpec;
use crate::api::tailoring::{Variable, VariableSource};
use crate::api::{FieldProblem, Kind, PodDefaults, PodDefaultsSpec, PolicyName, Selector, labels};
use crate::inventory::{Key, fingerprint};
use crate::merge::{Tier, lint};
use crate::pod::{ContainerList, FieldSet, Holder, items};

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
    spec: StoredSpec,
    settings: Settings,
    rules: ParsedRules,
    content_rule: Option<u64>,
    has_conditions: bool,
    fields_read: FieldSet,
    matching_passes: usize,
    reaches_debug_containers: bool,
    reads_namespace_metadata: bool,
    staging: Option<Box<Staging>>,
    /// Whether this is what a [`Staging`] keeps of the settled spec.
    is_settled_version: bool,
}

/// The fields of the spec that the controllers read of every policy. A team can make none of them large.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub namespaces: Option<Vec<String>>,
    pub namespace_selector: Option<Selector>,
    pub allow_opt_out: Option<bool>,
    pub priority: i32,
    pub webhook: WebhookSettings,
    pub pod_template: PodTemplate,
    pub rollout: Option<Rollout>,
    pub copies: Vec<PolicyCopy>,
    /// Whether it only copies. No pod then needs to be sent to the webhook.
    pub only_copies: bool,
    pub suspend: bool,
}

/// Empty in a [packed](AcceptedPolicy::packed) policy until its rules are first read.
#[derive(Clone, Debug, Default)]
struct ParsedRules(OnceLock<Arc<Rules>>);

/// The rules follow from the spec, so whether they have been parsed yet tells no two policies apart.
impl PartialEq for ParsedRules {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl AcceptedPolicy {
    /// The policy's spec as it is written, staged beside what its status says is settled.
    pub fn accept(policy: &PodDefaults) -> Result<Self, Vec<FieldProblem>> {
        Self::accept_with(policy, policy.status.as_ref().map_or(&[], |status| &status.copies))
    }

    /// [`Self::accept`], with this content of its tracked copies.
    pub fn accept_with(policy: &PodDefaults, contents: &[TrackedContent]) -> Result<Self, Vec<FieldProblem>> {
        let problems = validate(policy);
        if !problems.is_empty() {
            return Err(problems);
        }
        let generation = policy.metadata.generation.unwrap_or(1);
        let mut accepted = Self::new(policy, generation, json!(policy.spec).into(), policy.spec.clone(), contents);
        accepted.stage(policy, staging::status_for(policy, &accepted).as_ref());
        // With nothing settled, a preview shows where the rollout ends.
        let is_for_all = policy.spec.rollout.as_ref().is_none_or(|rollout| rollout.namespace_selector.is_none());
        accepted.staging.take_if(|staging| {
            is_for_all && **staging == Staging { percent: EVERY_WORKLOAD, canary: None, settled: None }
        });
        Ok(accepted)
    }

    /// The generation that a live policy's status says is in force, if any is and this release can read all of it.
    pub fn in_force(policy: &PodDefaults) -> Option<Self> {
        let status = policy.status.as_ref().filter(|_| policy.metadata.deletion_timestamp.is_none())?;
        let mut in_force =
            Self::read(policy, status.accepted_generation?, status.accepted_spec.as_ref()?, &status.copies)?;
        // The switch for an emergency, which must also work on a policy that is suspended or has a bad edit.
        in_force.settings.webhook.enabled &= policy.spec.webhook.enabled;
        in_force.settings.suspend = policy.spec.suspend;
        in_force.accepted = status.accepted_time.as_ref().map(|time| time.0);
        in_force.stage(policy, status.rollout.as_ref());
        Some(in_force)
    }

    /// [`Self::in_force`], of an object whose spec need not parse.
    pub fn stored(mut object: Value) -> Option<Self> {
        let enabled = object["spec"]["webhook"]["enabled"] != false;
        let suspend = object["spec"]["suspend"] == true;
        let spec = json!({"webhook": {"enabled": enabled}, "suspend": suspend});
        object.as_object_mut()?.insert("spec".into(), spec);
        Self::in_force(&serde_json::from_value(object).ok()?)
    }

    /// Whether this is a team policy whose accepted spec only an earlier release would take.
    pub fn is_past_bounds(policy: &PodDefaults) -> bool {
        let accepted = policy.status.as_ref().and_then(|status| status.accepted_spec.as_ref());
        accepted.is_some_and(|accepted| policy.team().is_some() && teams::exceeds_bounds(accepted))
    }

    /// None if this release cannot read all of the stored spec, or if it is a team's and past today's bounds.
    fn read(policy: &PodDefaults, generation: i64, stored: &StoredSpec, contents: &[TrackedContent]) -> Option<Self> {
        if policy.team().is_some() && teams::exceeds_bounds(stored) {
            return None;
        }
        Some(Self::new(policy, generation, stored.clone(), stored.read()?, contents))
    }

    /// `stored` is the text of `spec`.
    fn new(
        policy: &PodDefaults,
        generation: i64,
        stored: StoredSpec,
        mut spec: PodDefaultsSpec,
        contents: &[TrackedContent],
    ) -> Self {
        let key = Key::new(policy.team().unwrap_or_default(), policy.metadata.name.as_deref().unwrap_or_default());
        let conditions = json!(Vec::from_iter(conditions::among(&spec.variables)));
        let has_conditions = !items(&conditions).is_empty();
        let has_content_rule = spec.r#match.is_some() || !spec.exclude.is_empty() || has_conditions;
        let copies = PolicyCopy::all_of(&spec, contents);
        let revision = revision(&spec, &Vec::from_iter(copies.iter().filter_map(PolicyCopy::tracked_content)));
        let only_copies = copies::is_all_that_it_does(&spec, &copies);
        copies::refer_to_versions(&mut spec, &copies);
        let settings = Settings {
            copies,
            only_copies,
            namespaces: spec.namespaces.clone(),
            namespace_selector: spec.namespace_selector.clone(),
            allow_opt_out: spec.allow_opt_out,
            priority: spec.priority,
            webhook: WebhookSettings { enabled: spec.webhook.enabled && !only_copies, ..spec.webhook.clone() },
            pod_template: spec.pod_template.clone(),
            rollout: spec.rollout.clone(),
            suspend: spec.suspend,
        };

        let rules = Rules::from(spec);
        let mut sources = rules.variables.iter().flat_map(|variable| &variable.from);
        Self {
            name: key.to_string().into(),
            team: policy.team().map(str::to_owned),
            uid: policy.metadata.uid.clone().unwrap_or_default(),
            generation,
            accepted: None,
            revision,
            spec: stored,
            settings,
            content_rule: has_content_rule
                .then(|| fingerprint(&(policy.team(), &rules.r#match, &rules.exclude, conditions))),
            has_conditions,
            fields_read: rules.fields_read(),
            matching_passes: rules.matching_passes(),
            reaches_debug_containers: rules.on_debug_containers.is_some(),
            reads_namespace_metadata: sources.any(VariableSource::reads_namespace_metadata),
            rules: ParsedRules(Arc::new(rules).into()),
            staging: None,
            is_settled_version: false,
        }
    }

    /// The same policy with other content of its tracked copies.
    #[must_use]
    pub fn with_contents(&self, contents: &[TrackedContent]) -> Self {
        let resource = PodDefaults::new(&self.name, PodDefaultsSpec::default());
        let Self { revision, rules, settings, .. } =
            Self::new(&resource, self.generation, self.spec.clone(), self.spec.read_again(), contents);
        Self {
            revision,
            rules,
            settings: Settings { copies: settings.copies, ..self.settings.clone() },
            ..self.clone()
        }
    }

    /// A copy for a replica to keep. A team policy's holds only the text of its rules, since their tree takes up to 16
    /// times as much. Whoever needs the rules reads them from a clone, which takes the tree with it when it is dropped.
    #[must_use]
    pub fn packed(mut self) -> Self {
        if self.team.is_some() {
            self.rules = ParsedRules::default();
            if let Some(staging) = &mut self.staging {
                staging.settled = staging.settled.take().map(Self::packed);
            }
        }
        self
    }

    pub fn is_packed(&self) -> bool {
        self.versions().all(|version| version.rules.0.get().is_none())
    }

    /// Stages an edit as the operator would, beside what the `stored` policy has settled.
    pub fn take_the_place_of(&mut self, mut stored: Value) {
        stored["spec"] = self.spec.json();
        if let Some(edited) =
            serde_json::from_value(stored).ok().and_then(|it| Self::accept_with(&it, &self.contents()).ok())
        {
            self.staging = edited.staging;
        }
    }

    fn stage(&mut self, resource: &PodDefaults, status: Option<&RolloutStatus>) {
        let Some((Rollout { percent, namespace_selector, restart }, status)) =
            self.settings.rollout.clone().zip(status)
        else {
            return;
        };
        let settled = status
            .settled_spec
            .as_ref()
            .and_then(|spec| Self::read(resource, self.generation, spec, &status.settled_copies));
        let settled = settled.map(|mut settled| {
            settled.settings.webhook.enabled &= self.settings.webhook.enabled;
            settled.settings.rollout.clone_from(&self.settings.rollout);
            settled.settings.suspend = self.settings.suspend;
            Self { accepted: self.accepted, is_settled_version: true, ..settled }
        });
        let is_the_same = |settled: &Self| {
            (&settled.revision, &settled.settings, &settled.rules().selector)
                == (&self.revision, &self.settings, &self.rules().selector)
        };
        let percent = if status.halt.is_some() { 0 } else { percent };
        let is_gradual = percent < EVERY_WORKLOAD || namespace_selector.is_some() || restart.is_some();
        if is_gradual && !settled.as_ref().is_some_and(is_the_same) {
            let canary = restart.and(status.canary.clone());
            self.staging = Some(Box::new(Staging { percent, canary, settled }));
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
        self.team.as_ref().map(std::slice::from_ref).or(self.settings.namespaces.as_deref())
    }

    pub fn shared_name(&self) -> &Arc<str> {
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
        self.settings.webhook.enabled
            && self.versions().all(|it| it.settings.webhook.failure_policy == FailurePolicy::Ignore)
    }

    /// What it asks of a namespace's labels. A list of names is a rule too, and comes first.
    pub fn namespace_rules(&self) -> impl Iterator<Item = Requirement> {
        let named =
            self.namespaces().into_iter().map(|names| Requirement::new(labels::NAMESPACE_NAME, Operator::In, names));
        named.chain(self.settings.namespace_selector.iter().flat_map(Selector::requirements))
    }

    pub fn pod_rules(&self) -> impl Iterator<Item = Requirement> {
        self.rules().selector.iter().flat_map(Selector::requirements)
    }

    pub fn generation(&self) -> i64 {
        self.generation
    }

    /// A hash of what decides its effect on a pod.
    pub fn revision(&self) -> &str {
        &self.revision
    }

    /// As it was accepted.
    pub fn spec(&self) -> &StoredSpec {
        &self.spec
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A [packed](Self::packed) policy parses them now, and keeps them.
    pub fn rules(&self) -> &Rules {
        self.rules.0.get_or_init(|| Arc::new(self.spec.read_again::<PodDefaultsSpec>().into()))
    }

    /// The fields of a pod that its fragments and variables read.
    pub fn fields_read(&self) -> FieldSet {
        self.fields_read
    }

    pub fn matching_passes(&self) -> usize {
        self.matching_passes
    }

    /// The parts of the template that reach no pod, although their author may expect them to.
    pub fn ignored(&self) -> Vec<FieldProblem> {
        let spec: PodDefaultsSpec = self.spec.read_again();
        let parts = [(&spec.template, "spec.template.spec"), (&spec.r#override, lint::OVERRIDE)];
        parts
            .into_iter()
            .flat_map(|(part, path)| lint::ignored(&part.spec, path))
            .chain(copies::unused(&spec))
            .collect()
    }

    /// Sorts first the one whose template wins a clash. Each namespace's team policies stand together.
    pub fn precedence(&self) -> (Tier, Option<&str>, Reverse<i32>, &str) {
        (self.tier(), self.team(), Reverse(self.settings.priority), &self.name)
    }

    pub fn effect(&self) -> &Effect {
        &self.rules().on_pods
    }

    pub fn debug_effect(&self) -> Option<&Effect> {
        self.rules().on_debug_containers.as_ref()
    }

    pub fn reaches_debug_containers(&self) -> bool {
        self.reaches_debug_containers
    }

    /// Equal for policies of one team, or of the cluster, with the same `match`, `exclude` and conditions. None without them.
    pub fn content_rule(&self) -> Option<u64> {
        self.content_rule
    }

    /// Its variables that have `matches`. A [packed](Self::packed) policy without any stays packed.
    pub fn conditions(&self) -> impl Iterator<Item = &Variable> {
        conditions::among(if self.has_conditions { &self.rules().variables } else { &[] })
    }

    pub fn reads_service_accounts(&self) -> bool {
        self.rules()
            .variables
            .iter()
            .flat_map(|variable| &variable.from)
            .any(|it| it.service_account_annotation.is_some())
    }

    /// Whether nothing that a pod's author writes excuses the pod.
    pub fn forbids_opting_out(&self) -> bool {
        self.settings.allow_opt_out == Some(false)
    }

    /// Whether it is meant to reach every pod in its scope, even at the price of the pod.
    pub fn is_mandatory(&self) -> bool {
        self.forbids_opting_out() && self.settings.webhook.failure_policy == FailurePolicy::Fail
    }

    /// Whether what it gives depends on values that are gone once policies have been applied.
    pub fn reads_the_pod(&self) -> bool {
        !self.rules().variables.is_empty() || self.rules().match_containers.is_some()
    }

    pub fn reads_namespace_metadata(&self) -> bool {
        self.reads_namespace_metadata
    }

    /// Whether the result can depend on what the API server puts in this field of a pod's spec.
    pub fn concerns(&self, field: &str) -> bool {
        let holder = if ContainerList::is_named(field) { None } else { Some(FieldSet::of(Holder::Spec, field)) };
        (self.effect().fields | self.fields_read).overlaps(holder.unwrap_or_else(FieldSet::of_every_container_field))
    }

    pub fn pod_template_name(&self) -> &str {
        let own_name = || PolicyName::parse(&self.name).name;
        self.settings.pod_template.name.as_deref().filter(|name| !name.is_empty()).unwrap_or_else(own_name)
    }
}
