//! What one role owns.

use serde_json::{Map, Value, json};

use super::pod::OverlaidPod;
use super::role::RoleSpec;
use super::{Role, object_name, progress_deadline, serving, strategy};
use crate::api::environment::REVISION;
use crate::api::{Environment, EnvironmentSpec, labels, names};
use crate::merge::Note;

/// What one role owns, without the owner references.
#[derive(Clone, Debug)]
pub struct RoleObjects {
    pub role: Role,
    pub deployment: Value,
    pub service: Option<Value>,
    pub budget: Option<Value>,
    /// What each overlay set, and what gave way to it.
    pub notes: Vec<Note>,
    /// A hash of the settings whose change waits for the dependencies. That is everything but the size, a strategy that
    /// podtailor chose, the budget and the Service's metadata.
    pub revision: String,
}

impl RoleObjects {
    pub fn into_objects(self) -> impl Iterator<Item = Value> {
        [self.deployment].into_iter().chain(self.service).chain(self.budget)
    }
}

pub(super) fn part(environment: &Environment, wanted: RoleSpec, pod: OverlaidPod) -> RoleObjects {
    let role = wanted.role;
    let selector = json!(role.selector(super::name(environment)));
    let mut metadata = json!({"name": object_name(super::name(environment), role), "labels": selector});
    metadata["labels"][labels::MANAGED_BY] = labels::MANAGER.into();
    if let Some(namespace) = &environment.metadata.namespace {
        metadata["namespace"] = namespace.as_str().into();
    }

    let service = serving::service(&metadata, &selector, wanted, pod.endpoint.as_ref());
    let budget = serving::budget(&metadata, &selector, wanted);
    let given_strategy = strategy::given(&wanted.pod.strategy);
    let deadline = progress_deadline(&environment.spec);
    let mut annotations = client_settings(&environment.spec);
    let content = json!([pod.template, service.as_ref().map(|it| &it["spec"]), given_strategy, deadline, annotations]);
    let revision = names::short_hash(content.to_string(), 16);
    annotations.insert(REVISION.into(), revision.as_str().into());
    metadata["annotations"] = annotations.into();

    let strategy = given_strategy.unwrap_or_else(|| strategy::choose(&metadata, &pod.template, &Default::default(), 1));
    let deployment = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": metadata,
        "spec": {
            "replicas": wanted.replicas,
            "progressDeadlineSeconds": deadline,
            "selector": {"matchLabels": selector},
            "strategy": strategy,
            "template": pod.template,
        },
    });
    RoleObjects { role, deployment, service, budget, notes: pod.notes, revision }
}

/// Settings that podtailor does not act on, published for the client that sends builds and functions.
fn client_settings(spec: &EnvironmentSpec) -> Map<String, Value> {
    let settings = [
        ("podtailor.dev/build-command", spec.builder.as_ref().and_then(|builder| builder.command.clone())),
        ("podtailor.dev/keep-archive", spec.keeparchive.map(|keep| keep.to_string())),
        ("podtailor.dev/functions-per-container", spec.allowed_functions_per_container.clone()),
    ];
    settings
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value.filter(|value| !value.is_empty())?.into())))
        .collect()
}
