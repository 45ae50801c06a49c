//! The `PodDefaults` resource, called a policy.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::conditions::{self, Condition};
use super::copies::{CopyCounts, CopyEntry, MOST_COPIES, ONE_ENTRY_PER_NAME, TrackedContent};
use super::rollout::{Rollout, RolloutStatus};
use super::stored::StoredSpec;
use super::tailoring::{self, ImageRule, Variable};
use super::{PodMetadata, Selector, embedded};

pub const WORKLOADS_HEALTHY: &str = "WorkloadsHealthy";
/// The reason of `WorkloadsHealthy` when something that the policy gave makes pods fail.
pub const CAUSED_BY_POLICY: &str = "CausedByPolicy";
pub const DEPENDENCIES_READY: &str = "DependenciesReady";
/// Two reasons of `Ready`.
pub const ROLLOUT_HALTED: &str = "RolloutHalted";
pub const WAITING_FOR_DEPENDENCIES: &str = "WaitingForDependencies";

/// No policy ever reaches these: the cluster cannot recover without their pods.
pub const SYSTEM_NAMESPACES: [&str; 2] = ["kube-system", "kube-node-lease"];

/// Pod spec fields that a policy may not set, the CEL for their empty value, and what to do instead.
pub const FORBIDDEN_FIELDS: [(&str, Option<&str>, &str); 5] = [
    ("restartPolicy", Some("''"), "it belongs to the workload, so set it there"),
    ("nodeName", Some("''"), "use nodeSelector or affinity"),
    ("priority", None, "use priorityClassName"),
    ("preemptionPolicy", Some("''"), "use a priorityClassName whose class has that policy"),
    ("overhead", Some("{}"), "use a runtimeClassName whose class has that overhead"),
];

// Messages that the CRD's rules and `policy::validate` both give.
pub const NEEDS_SCOPE: &str = "give namespaces or namespaceSelector; \"namespaceSelector: {}\" is every namespace";
pub const NO_SYSTEM_NAMESPACE: &str = "policies never reach kube-system or kube-node-lease; remove it from the list";
pub const NEEDS_OPT_IN: &str = "Fail would stop pods in namespaces that never opted in; give namespaces, or a \
                                matchLabels, In or Exists rule in namespaceSelector, or use Ignore";
pub const RESERVED_CANNOT_ADD: &str = "a reserved name changes a pod's containers and never adds one; to add this \
                                       container give it a name of its own, otherwise remove its image";
pub const WRONG_LIST: &str = "default and primary belong in containers, and default-init and primary-init in \
                              initContainers; move it or rename it";

pub const ONLY_DEFAULT_EPHEMERAL: &str = "no pod is created with ephemeral containers; name the entry default-ephemeral \
    to shape those that kubectl debug adds";
pub const EVERY_EPHEMERAL: &str = "default-ephemeral";

/// Gives every matching pod a platform's defaults, and publishes them as a PodTemplate in each matching namespace.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "podtailor.dev",
    version = "v1alpha1",
    kind = "PodDefaults",
    plural = "poddefaults",
    singular = "poddefault",
    shortname = "pdef",
    category = "podtailor",
    status = "PodDefaultsStatus",
    derive = "PartialEq",
    doc = "Gives every matching pod a platform's defaults, and publishes them as a PodTemplate in each matching namespace.",
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Namespaces", type_ = "integer", json_path = ".status.namespaces"),
    printcolumn(name = "Pods", type_ = "integer", json_path = ".status.pods.matched"),
    printcolumn(name = "Outdated", type_ = "integer", json_path = ".status.pods.outdated"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(
        name = "WorkloadsHealthy",
        type_ = "string",
        json_path = ".status.conditions[?(@.type==\"WorkloadsHealthy\")].status"
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(
        name = "Message",
        type_ = "string",
        priority = "1",
        json_path = ".status.conditions[?(@.type==\"Ready\")].message"
    )
)]
#[allow(clippy::duplicated_attributes, reason = "two columns have the same type")]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.namespaces) || has(self.namespaceSelector)", "message": NEEDS_SCOPE, "fieldPath": ".namespaces"},
    {"rule": OPT_IN_RULE, "message": NEEDS_OPT_IN, "fieldPath": ".webhook.failurePolicy"},
]))]
pub struct PodDefaultsSpec {
    /// The names of the namespaces in scope. This or namespaceSelector is required; given both, both must hold.
    #[schemars(length(min = 1), extend(
        "items" = {"type": "string", "maxLength": 63, "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"},
        "x-kubernetes-validations" = [{
            "rule": "!('kube-system' in self) && !('kube-node-lease' in self)",
            "message": NO_SYSTEM_NAMESPACE,
        }],
    ))]
    pub namespaces: Option<Vec<String>>,
    /// The labels of the namespaces in scope. {} is every namespace but the system's and the operator's.
    pub namespace_selector: Option<Selector>,
    /// The labels of the pods in scope. Every pod when left out.
    pub selector: Option<Selector>,
    /// Pod fragments, of which a pod must fit one. Strings in them are globs.
    #[serde(default)]
    #[schemars(schema_with = "tailoring::match_schema")]
    pub r#match: Option<Vec<Value>>,

    /// Pod fragments, of which a pod must fit none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "tailoring::exclude_schema")]
    pub exclude: Vec<Value>,

    /// Container fragments. The entries named default, default-init and default-ephemeral, and images, reach only
    /// containers that fit one.
    #[serde(default)]
    #[schemars(schema_with = "tailoring::match_containers_schema")]
    pub match_containers: Option<Vec<Value>>,

    /// False makes a pod's skip label and skip annotation count for nothing for this policy.
    pub allow_opt_out: Option<bool>,

    /// Values from the pod and its namespace, for $(NAME) in template and override.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = tailoring::MOST_ENTRIES))]
    pub variables: Vec<Variable>,

    /// Between policies the higher wins a clash; on a tie, the name that sorts first.
    #[serde(default)]
    pub priority: i32,
    /// Step 1: what matching pods get, where they have no value of their own.
    #[serde(default, skip_serializing_if = "PolicyTemplate::is_empty")]
    pub template: Arc<PolicyTemplate>,
    /// Step 2: paths to delete, such as containers[default].resources.limits[cpu]. A bracket may hold a glob.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = tailoring::MOST_RULES))]
    pub remove: Vec<String>,

    /// Step 3: a second template, which wins over the pod and over every template.
    #[serde(default, skip_serializing_if = "PolicyTemplate::is_empty")]
    pub r#override: Arc<PolicyTemplate>,

    /// Step 4: registries and repositories to replace in every image.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = tailoring::MOST_RULES))]
    pub images: Vec<ImageRule>,

    /// ConfigMaps and Secrets that every namespace in scope gets a copy of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MOST_COPIES), extend("x-kubernetes-validations" = [{
        "rule": "self.all(one, self.exists_one(other, other.kind == one.kind && other.name == one.name))",
        "message": ONE_ENTRY_PER_NAME,
    }]))]
    pub copies: Vec<CopyEntry>,
    /// Containers that the default entries and images pass over, such as istio-proxy. Globs are allowed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude_containers: Vec<String>,
    /// Where added init containers stand: First, before the pod's own, or Last.
    #[serde(default)]
    pub init_container_position: InitContainerPosition,
    /// How pods get the template when they are created.
    #[serde(default)]
    pub webhook: WebhookSettings,
    /// The PodTemplate that is published in each matching namespace, for tools such as Flyte.
    #[serde(default)]
    pub pod_template: PodTemplate,
    /// Stages an edit: a share of the workloads first, and restarts that halt and heal.
    pub rollout: Option<Rollout>,
    /// Leave the owned objects as they are, hand edits included.
    #[serde(default)]
    pub suspend: bool,
}

impl PodDefaults {
    /// The annotation `podtailor.dev/retry`.
    pub fn retry(&self) -> Option<&String> {
        self.metadata.annotations.as_ref()?.get(super::labels::RETRY)
    }

    /// The namespace of a team policy.
    pub fn team(&self) -> Option<&str> {
        self.metadata.namespace.as_deref().filter(|namespace| !namespace.is_empty())
    }
}

const OPT_IN_RULE: &str = "!has(self.webhook) || self.webhook.failurePolicy != 'Fail' || has(self.namespaces) || \
    has(self.namespaceSelector) && (\
    has(self.namespaceSelector.matchLabels) && size(self.namespaceSelector.matchLabels) > 0 || \
    has(self.namespaceSelector.matchExpressions) && self.namespaceSelector.matchExpressions.exists(rule, \
    rule.operator == 'In' || rule.operator == 'Exists' && rule.key != 'kubernetes.io/metadata.name'))";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PolicyTemplate {
    /// Labels and annotations.
    #[serde(default, skip_serializing_if = "PodMetadata::is_empty")]
    pub metadata: PodMetadata,
    /// Any part of a pod spec. A container named default reaches every container, primary the main one,
    /// default-init every init container and primary-init the first. Any other is merged by name, or added.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    #[schemars(schema_with = "template_spec_schema")]
    pub spec: Value,
}

impl PolicyTemplate {
    pub fn is_empty(&self) -> bool {
        self.metadata.is_empty() && self.spec.is_null()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum InitContainerPosition {
    #[default]
    First,
    Last,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct WebhookSettings {
    /// False publishes the PodTemplates only, and changes no pod.
    pub enabled: bool,
    /// While the operator cannot be reached, Ignore admits matching pods unchanged, and Fail refuses them.
    pub failure_policy: FailurePolicy,
    /// How long the API server waits for the operator.
    #[schemars(range(min = 1, max = 10))]
    pub timeout_seconds: i32,
    /// True gives a fail-open policy a webhook configuration of its own, 00-podtailor-NAME, in place of the shared one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dedicated: Option<bool>,
}

impl Default for WebhookSettings {
    fn default() -> Self {
        Self { enabled: true, failure_policy: FailurePolicy::Ignore, timeout_seconds: 2, dedicated: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum FailurePolicy {
    Ignore,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PodTemplate {
    /// False publishes none.
    pub enabled: bool,
    /// The PodTemplate's name. The policy's name when left out. Policies that give one name share the PodTemplate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl Default for PodTemplate {
    fn default() -> Self {
        Self { enabled: true, name: None }
    }
}

/// What the operator last saw.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodDefaultsStatus {
    /// The generation that this status is about; -1 until the operator has seen one.
    pub observed_generation: Option<i64>,
    /// The value of the annotation podtailor.dev/retry that this status is about.
    pub observed_retry: Option<String>,
    /// Ready, Reconciling, Stalled, Suspended, WorkloadsHealthy and DependenciesReady.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "conditions::schema")]
    pub conditions: Vec<Condition>,
    /// The generation in force: the last that passed validation.
    pub accepted_generation: Option<i64>,
    /// When that generation was accepted.
    pub accepted_time: Option<Time>,
    /// That generation's spec, which every replica serves from.
    #[serde(default)]
    #[schemars(schema_with = "embedded::opaque_object")]
    pub accepted_spec: Option<StoredSpec>,
    /// A hash of what decides the effect on a pod. Pods record it in the annotation podtailor.dev/applied.
    pub revision: Option<String>,
    /// The content in force of each tracked copy. It counts in the revision.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<TrackedContent>,
    /// The copies of all namespaces in scope, by their state.
    pub copy_counts: Option<CopyCounts>,
    /// Since when the API server has sent pods for what is in force. A later pod without it was missed.
    pub served_time: Option<Time>,
    /// When the newest pod was created that has been counted as missed.
    pub last_missed_time: Option<Time>,
    /// Set while the newest generation waits for objects that it needs.
    pub dependency_wait: Option<DependencyWait>,
    /// How far spec.rollout has come.
    pub rollout: Option<RolloutStatus>,
    /// How many namespaces match.
    pub namespaces: Option<i32>,
    /// Unfinished pods in scope.
    pub pods: Option<PodCounts>,
    /// Deployments, StatefulSets, DaemonSets and Jobs whose pods are in scope.
    pub workloads: Option<WorkloadCounts>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DependencyWait {
    /// The generation that waits.
    pub generation: i64,
    /// When it began to wait.
    pub since: Time,
    /// The value of the annotation podtailor.dev/retry. A new one ends the wait.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PodCounts {
    /// All of them.
    pub matched: i32,
    /// Those that have this revision.
    pub current: i32,
    /// The rest, which get it when they are created again.
    pub outdated: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WorkloadCounts {
    /// Rolled out, or complete.
    pub ready: i32,
    /// On their way, with nothing known to be wrong.
    pub progressing: i32,
    /// Failed, or held up by a known cause.
    pub unhealthy: i32,
}

fn template_spec_schema(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = embedded::pod_spec(generator);
    let forbidden = FORBIDDEN_FIELDS.map(|(field, empty, advice)| {
        let or_empty = empty.map(|empty| format!(" || self.{field} == {empty}")).unwrap_or_default();
        let message = format!("a policy cannot set this; {advice}");
        json!({"rule": format!("!has(self.{field}){or_empty}"), "message": message, "fieldPath": format!(".{field}")})
    });
    schema.insert("x-kubernetes-validations".into(), json!(forbidden));

    let properties = schema.ensure_object().entry("properties").or_insert(Value::Null);
    // CEL cannot see a map of untyped values.
    properties["overhead"]["additionalProperties"] = json!({"x-kubernetes-int-or-string": true});
    let plain = "['default', 'primary']";
    let init = "['default-init', 'primary-init']";
    for (list, own, other) in [("containers", plain, init), ("initContainers", init, plain)] {
        let cannot_add = format!(
            "!(has(self.name) && self.name in {own} && has(self.image) && self.image != '' && \
             (has(self.command) && size(self.command) > 0 || has(self.args) && size(self.args) > 0))"
        );
        properties[list]["items"]["x-kubernetes-validations"] = json!([
            {"rule": cannot_add, "message": RESERVED_CANNOT_ADD},
            {"rule": format!("!(has(self.name) && self.name in {other})"), "message": WRONG_LIST},
        ]);
    }
    let ephemeral = &mut properties["ephemeralContainers"];
    ephemeral["maxItems"] = json!(tailoring::MOST_ENTRIES);
    ephemeral["items"]["x-kubernetes-validations"] = json!([{"rule": format!("has(self.name) && self.name == '{EVERY_EPHEMERAL}'"), "message": ONLY_DEFAULT_EPHEMERAL}]);
    schema
}
