//! The `Environment` resource. Its fields are spelt as Fission's are, so that a manifest needs only a new `apiVersion`.

use derive_more::Display;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::conditions::{self, Condition};
use super::serving::{DisruptionBudget, ServiceSettings};
use super::{Kind, PodMetadata, embedded};

pub const RUNTIME_READY: &str = "RuntimeReady";
pub const BUILDER_READY: &str = "BuilderReady";
pub const DEPENDENCIES_READY: &str = "DependenciesReady";

/// Annotation on an owned Deployment: a hash of what the Environment says about it, apart from its size.
pub const REVISION: &str = "podtailor.dev/revision";

pub const MAX_DEPENDENCIES: usize = 32;
const DEFAULT_POOLSIZE: i32 = 3;

/// Pod spec fields that no Deployment can have, the CEL that lets their harmless values pass, and what to do instead.
pub const FORBIDDEN_FIELDS: [(&str, &str, &str); 3] = [
    (
        "restartPolicy",
        " || self.restartPolicy in ['', 'Always']",
        "a Deployment's pods always restart; remove it, or use Always",
    ),
    ("activeDeadlineSeconds", "", "a Deployment's pods cannot have a deadline; remove it, or use a Job"),
    (
        "ephemeralContainers",
        " || size(self.ephemeralContainers) == 0",
        "no pod is created with them; remove them, and use kubectl debug",
    ),
];

/// Messages that the CRD's rules and `environment::validate` both give.
pub const NEEDS_API_VERSION: &str = "this kind needs its apiVersion; give that, or write Deployment, StatefulSet, DaemonSet, Job, \
    PersistentVolumeClaim or Service";
pub const NAME_RULE: &str = "it names a Service and a container, so use up to 63 lower-case letters, digits and '-', \
                             starting with a letter and ending with a letter or digit";

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "podtailor.dev",
    version = "v1alpha1",
    kind = "Environment",
    namespaced,
    shortname = "penv",
    category = "podtailor",
    status = "EnvironmentStatus",
    derive = "PartialEq",
    doc = "Runs a runtime and a builder Deployment, each with your own pod spec laid over it.",
    validation = Rule::new("self.metadata.name.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')")
        .message(format!("metadata.name: {NAME_RULE}").as_str()),
    scale(
        spec_replicas_path = ".spec.poolsize",
        status_replicas_path = ".status.replicas",
        label_selector_path = ".status.selector"
    ),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Runtime", type_ = "string", json_path = ".status.runtime.pods"),
    printcolumn(name = "Builder", type_ = "string", json_path = ".status.builder.pods"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Runtime Image", type_ = "string", priority = "1", json_path = ".spec.runtime.image"),
    printcolumn(name = "Builder Image", type_ = "string", priority = "1", json_path = ".spec.builder.image"),
    printcolumn(
        name = "Message",
        type_ = "string",
        priority = "1",
        json_path = ".status.conditions[?(@.type==\"Ready\")].message"
    )
)]
#[serde(rename_all = "camelCase")]
/// The pods to run, and what they wait for.
pub struct EnvironmentSpec {
    /// 1 to 3 gives the pods the ports, volumes and builder command that Fission's images expect.
    /// Without it, any image runs as it is.
    #[schemars(range(min = 1, max = 3))]
    pub version: Option<i32>,
    /// The pods that serve.
    pub runtime: Runtime,
    /// The pods that build. There are none without builder.image.
    pub builder: Option<Builder>,
    /// How many runtime pods to run. kubectl scale and autoscalers set this.
    #[serde(default = "default_poolsize")]
    #[schemars(range(min = 0))]
    pub poolsize: i32,
    /// The requests and limits of the runtime's main container.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    #[schemars(schema_with = "embedded::resources")]
    pub resources: Value,
    /// How many seconds a runtime or builder pod gets to stop. 0 leaves it to Kubernetes, which gives 30.
    #[schemars(range(min = 0))]
    pub termination_grace_period: Option<i64>,
    /// The name of a Secret to pull the runtime's and the builder's images with.
    pub imagepullsecret: Option<String>,
    /// True keeps Istio's sidecar out of the pods, with the annotation sidecar.istio.io/inject: "false".
    pub allow_access_to_external_network: Option<bool>,
    /// For a client that sends functions. Published on the Deployments as the annotation podtailor.dev/keep-archive.
    pub keeparchive: Option<bool>,
    /// For a client that sends functions: Fission's values are single and infinite. Published on the Deployments as
    /// the annotation podtailor.dev/functions-per-container.
    pub allowed_functions_per_container: Option<String>,
    /// Objects of this namespace that must be ready before the Deployments are created or changed. Scaling does
    /// not wait for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_DEPENDENCIES), transform = with_kind_rule)]
    pub depends_on: Vec<Dependency>,
    /// How long a Deployment or a dependency may be not ready before the Environment is Stalled. 600 when left out.
    #[schemars(range(min = 1))]
    pub progress_deadline_seconds: Option<i32>,
    /// Leave the owned objects as they are, hand edits included.
    pub suspend: Option<bool>,
}

fn default_poolsize() -> i32 {
    DEFAULT_POOLSIZE
}

impl EnvironmentSpec {
    pub fn is_suspended(&self) -> bool {
        self.suspend == Some(true)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Runtime {
    /// The image of the main container, which is named after the Environment.
    #[schemars(length(min = 1))]
    pub image: String,
    #[serde(flatten)]
    pub pod: PodSettings,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Builder {
    /// The image of the main container, which is named builder. Removing it deletes the builder.
    pub image: Option<String>,
    /// For a client that sends builds; the pod does not run it. Published on the Deployments as the annotation
    /// podtailor.dev/build-command.
    pub command: Option<String>,
    /// How many builder pods to run. 1 when left out.
    #[schemars(range(min = 0))]
    pub replicas: Option<i32>,
    #[serde(flatten)]
    pub pod: PodSettings,
}

// What the runtime and the builder have in common.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodSettings {
    /// Gives the main container a port named http, a TCP readiness probe and a Service. 0 gives none of them.
    /// With version set, it is 8888 for the runtime and 8001 for the builder when left out.
    #[schemars(range(min = 0, max = 65535))]
    pub port: Option<i32>,
    /// Any fields of a container, laid over the main container. Its name renames nothing, but a podspec entry of that
    /// name also means the main container.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    #[schemars(schema_with = "embedded::container")]
    pub container: Value,
    /// Any fields of a pod spec, laid over the pod after container. A container is merged by name, or added when it
    /// matches none and has an image.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    #[schemars(schema_with = "podspec_schema")]
    pub podspec: Value,
    /// The pods' labels and annotations. The Environment's own are not copied to them.
    #[serde(default, skip_serializing_if = "PodMetadata::is_empty")]
    pub metadata: PodMetadata,
    /// The Deployment's strategy. When left out, a rollout starts a new pod before it stops an old one, unless the
    /// pods cannot share a node.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    #[schemars(schema_with = "embedded::deployment_strategy")]
    pub strategy: Value,
    /// Settings for the Service. With ports, there is a Service even without port.
    pub service: Option<ServiceSettings>,
    /// Gives the pods a PodDisruptionBudget, which is named like their Deployment.
    pub disruption_budget: Option<DisruptionBudget>,
    /// How long the main container goes on serving after its pod has left the Service, before it gets SIGTERM.
    /// It is added to the grace period. An overlay's own preStop hook takes its place.
    #[schemars(range(min = 0))]
    pub drain_seconds: Option<i32>,
}

/// An object of the Environment's namespace.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "camelCase")]
#[display("{kind}/{name}")]
pub struct Dependency {
    /// Such as postgresql.cnpg.io/v1. Workloads, claims and Services need none.
    #[schemars(length(max = 317))]
    pub api_version: Option<String>,
    /// Deployment, StatefulSet, DaemonSet, Job, or a kind that the chart's environments.dependencyKinds allows.
    #[schemars(length(min = 1, max = 63))]
    pub kind: String,
    /// Its name. One that does not exist yet is waited for.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// Takes the place of the kind's rule for Ready. It is written like podtailor wait --for, such as
    /// jsonpath={.status.phase}=Running, with one rule on each line. A path must lie under .status.
    pub ready_when: Option<String>,
}

impl Dependency {
    /// Empty when it is left out.
    pub fn api_version(&self) -> &str {
        self.api_version.as_deref().unwrap_or_default()
    }

    /// None for a kind that only the cluster can know.
    pub fn known_kind(&self) -> Option<Kind> {
        Kind::known(self.api_version(), &self.kind)
    }
}

/// Adds a rule on `kind`, so that `kubectl apply` refuses a mistyped kind at once.
fn with_kind_rule(list: &mut Schema) {
    let kinds = json!(Vec::from_iter(Kind::all_known().filter(|kind| kind.is_namespaced).map(|kind| kind.name)));
    let rule = format!("has(self.apiVersion) || self.kind in {kinds}");
    if let Some(entry) = list.get_mut("items") {
        entry["x-kubernetes-validations"] = json!([{"rule": rule, "message": NEEDS_API_VERSION, "fieldPath": ".kind"}]);
    }
}

/// What the operator last saw.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentStatus {
    /// The generation that this status is about; -1 until the operator has seen one.
    pub observed_generation: Option<i64>,
    /// Ready, Reconciling, Stalled and Suspended; and RuntimeReady, BuilderReady and DependenciesReady, which Ready
    /// sums up.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "conditions::schema")]
    pub conditions: Vec<Condition>,
    /// How many runtime pods there are.
    pub replicas: Option<i32>,
    /// How many runtime pods are ready.
    pub ready_replicas: Option<i32>,
    /// The label selector of the runtime pods, for autoscalers.
    pub selector: Option<String>,
    /// The runtime's Deployment.
    pub runtime: Option<RoleStatus>,
    /// The builder's Deployment, when there is a builder.
    pub builder: Option<RoleStatus>,
    /// Each entry of dependsOn, in its order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<DependencyStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RoleStatus {
    /// Ready pods out of those wanted, such as 2/3.
    #[serde(default)]
    pub pods: String,
    /// Set while the Deployment is not ready.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Waiting>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DependencyStatus {
    #[serde(flatten)]
    pub dependency: Dependency,
    /// The UID of the object that was judged.
    pub uid: Option<String>,
    /// Ready, Progressing or Failed. A Job that ended keeps its state after it is deleted.
    pub state: String,
    /// Why, as one CamelCase word.
    pub reason: String,
    /// Why, for people.
    #[serde(default)]
    pub message: String,
    /// Set while it is Progressing.
    pub waiting: Option<Waiting>,
}

/// The clock that progressDeadlineSeconds is measured on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Waiting {
    /// When the workload stopped being ready, was last changed, or last moved on in its rollout.
    pub since: Time,
    /// An opaque mark of how far the workload had come then. The clock starts again when it changes.
    pub progress: String,
}

fn podspec_schema(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = embedded::pod_spec(generator);
    let rules = FORBIDDEN_FIELDS.map(|(field, or_empty, message)| {
        json!({"rule": format!("!has(self.{field}){or_empty}"), "message": message, "fieldPath": format!(".{field}")})
    });
    schema.insert("x-kubernetes-validations".into(), json!(rules));
    schema
}
