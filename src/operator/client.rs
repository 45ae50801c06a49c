//! Requests to the API server, in JSON, each with a deadline and an error that names its object.
//!
//! kube's typed `Api` is compiled once per kind, and logs a whole answer that it cannot parse, Secrets included.

use std::fmt;
use std::time::Duration;

use http::{Method, Request, header};
use kube::core::Status;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::api::{self, labels};

/// Longer than a webhook of ours may hold up a request.
const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
}

impl Kind {
    pub const POLICY: Kind = Kind::new(api::API_VERSION, "PodDefaults", "poddefaults");
    pub const ENVIRONMENT: Kind = Kind::new(api::API_VERSION, "Environment", "environments");
    pub const CLAIM: Kind = Kind::new("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
    pub const EVENT: Kind = Kind::new("v1", "Event", "events");
    pub const LIMIT_RANGE: Kind = Kind::new("v1", "LimitRange", "limitranges");
    pub const NAMESPACE: Kind = Kind::new("v1", "Namespace", "namespaces");
    pub const NODE: Kind = Kind::new("v1", "Node", "nodes");
    pub const POD: Kind = Kind::new("v1", "Pod", "pods");
    pub const POD_TEMPLATE: Kind = Kind::new("v1", "PodTemplate", "podtemplates");
    pub const SECRET: Kind = Kind::new("v1", "Secret", "secrets");
    pub const SERVICE: Kind = Kind::new("v1", "Service", "services");
    pub const DAEMON_SET: Kind = Kind::new("apps/v1", "DaemonSet", "daemonsets");
    pub const DEPLOYMENT: Kind = Kind::new("apps/v1", "Deployment", "deployments");
    pub const REPLICA_SET: Kind = Kind::new("apps/v1", "ReplicaSet", "replicasets");
    pub const STATEFUL_SET: Kind = Kind::new("apps/v1", "StatefulSet", "statefulsets");
    pub const JOB: Kind = Kind::new("batch/v1", "Job", "jobs");
    pub const LEASE: Kind = Kind::new("coordination.k8s.io/v1", "Lease", "leases");
    pub const ENDPOINT_SLICE: Kind = Kind::new("discovery.k8s.io/v1", "EndpointSlice", "endpointslices");
    pub const RUNTIME_CLASS: Kind = Kind::new("node.k8s.io/v1", "RuntimeClass", "runtimeclasses");
    pub const PRIORITY_CLASS: Kind = Kind::new("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses");
    pub const WEBHOOK_CONFIGURATION: Kind =
        Kind::new("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations");

    pub const fn new(api_version: &'static str, name: &'static str, plural: &'static str) -> Self {
        Self { api_version, name, plural }
    }

    /// The path of the kind's objects in a namespace; with an empty one, in the whole cluster.
    pub fn path(self, namespace: &str) -> String {
        let root = if self.api_version.contains('/') { "apis" } else { "api" };
        match namespace {
            "" => format!("/{root}/{}/{}", self.api_version, self.plural),
            _ => format!("/{root}/{}/namespaces/{}/{}", self.api_version, escaped(namespace), self.plural),
        }
    }
}

fn escaped(segment: &str) -> impl fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    utf8_percent_encode(segment, RESERVED)
}

/// The API server unescapes a path before it routes it, so these would lead elsewhere. It gives no object such a name.
fn can_name_an_object(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '%'])
}

/// An object's place. A cluster-scoped one has an empty namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub fn cluster(name: &str) -> Self {
        Self::new("", name)
    }

    pub fn of(object: &Value) -> Self {
        let field = |name: &str| object["metadata"][name].as_str().unwrap_or_default();
        Self::new(field("namespace"), field("name"))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.namespace.is_empty() || self.name.is_empty() { "" } else { "/" };
        write!(formatter, "{}{separator}{}", self.namespace, self.name)
    }
}

/// A request that failed.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action}: {failure}")]
pub struct Error {
    /// Such as "apply Deployment shop/web".
    pub action: String,
    pub failure: Failure,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{}", .0.message)]
    Refused(Box<Status>),
    #[error("the API server cannot be reached ({0})")]
    Unreachable(String),
    #[error("the API server's answer cannot be read ({0})")]
    Unreadable(#[from] serde_json::Error),
}

impl Failure {
    /// The HTTP status, if the API server answered.
    pub fn code(&self) -> Option<u16> {
        match self {
            Failure::Refused(status) => Some(status.code),
            _ => None,
        }
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Failure::Refused(status),
            other => Failure::Unreachable(root_cause(&other)),
        }
    }
}

impl From<tokio::time::error::Elapsed> for Failure {
    fn from(_: tokio::time::error::Elapsed) -> Self {
        Failure::Unreachable("no answer in time".to_owned())
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

impl Error {
    pub fn is_not_found(&self) -> bool {
        self.failure.code() == Some(404)
    }

    pub fn is_invalid(&self) -> bool {
        self.failure.code() == Some(422)
    }

    /// For a creation: its namespace is being deleted, or has been.
    pub fn is_namespace_gone(&self) -> bool {
        let Failure::Refused(status) = &self.failure else { return false };
        status.details.as_ref().is_some_and(|details| {
            status.code == 404 && details.kind == "namespaces"
                || details.causes.iter().any(|cause| cause.reason == "NamespaceTerminating")
        })
    }

    /// The object exists already, or has changed since it was read.
    pub fn is_conflict(&self) -> bool {
        self.failure.code() == Some(409)
    }
}

/// Whether a write takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Write {
    Persist,
    DryRun,
}

impl Write {
    fn query(self) -> String {
        let dry_run = if self == Write::DryRun { "&dryRun=All" } else { "" };
        format!("?fieldManager={}{dry_run}", labels::MANAGER)
    }
}

#[derive(Clone)]
pub struct Api {
    client: kube::Client,
}

/// One request, and the words for it in an error.
struct Call<'a> {
    verb: &'static str,
    method: Method,
    kind: Kind,
    key: &'a Key,
    /// A subresource and a query.
    suffix: String,
}

const JSON: &str = "application/json";
const MERGE_PATCH: &str = "application/merge-patch+json";
const JSON_PATCH: &str = "application/json-patch+json";

impl Api {
    pub fn new(client: kube::Client) -> Self {
        Self { client }
    }

    pub fn client(&self) -> &kube::Client {
        &self.client
    }

    pub async fn get(&self, kind: Kind, key: &Key) -> Result<Option<Value>, Error> {
        if !can_name_an_object(&key.name) {
            return Ok(None);
        }
        absent_as_none(
            self.send(Call { verb: "get", method: Method::GET, kind, key, suffix: String::new() }, None).await,
        )
    }

    /// For short lists only: it takes them in one page. An empty `selector` lists all.
    pub async fn list(&self, kind: Kind, namespace: &str, selector: &str) -> Result<Vec<Value>, Error> {
        let (key, suffix) = (&Key::new(namespace, ""), format!("?labelSelector={}", escaped(selector)));
        let mut list = self.send(Call { verb: "list", method: Method::GET, kind, key, suffix }, None).await?;
        Ok(list.get_mut("items").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default())
    }

    /// A field that the API server does not know is refused, not dropped.
    pub async fn create(&self, kind: Kind, object: &Value, write: Write) -> Result<Value, Error> {
        let key = &Key::new(&Key::of(object).namespace, "");
        let suffix = format!("{}&fieldValidation=Strict", write.query());
        let call = Call { verb: "create", method: Method::POST, kind, key, suffix };
        self.send(call, Some((JSON, object))).await
    }

    /// Posts to a subresource, such as a pod's `eviction`.
    pub async fn post(&self, kind: Kind, key: &Key, subresource: &'static str, body: &Value) -> Result<Value, Error> {
        let call = Call { verb: "post to", method: Method::POST, kind, key, suffix: format!("/{subresource}") };
        self.send(call, Some((JSON, body))).await
    }

    /// Fails with a conflict unless the object's `resourceVersion` is the current one.
    pub async fn replace(&self, kind: Kind, object: &Value) -> Result<Value, Error> {
        let (key, suffix) = (&Key::of(object), Write::Persist.query());
        self.send(Call { verb: "update", method: Method::PUT, kind, key, suffix }, Some((JSON, object))).await
    }

    /// Server-side apply, taking over any field that another manager changed.
    pub async fn apply(&self, kind: Kind, object: &Value, write: Write) -> Result<Value, Error> {
        let (key, suffix) = (&Key::of(object), format!("{}&force=true", write.query()));
        let call = Call { verb: "apply", method: Method::PATCH, kind, key, suffix };
        self.send(call, Some(("application/apply-patch+yaml", object))).await
    }

    pub async fn merge_patch(&self, kind: Kind, key: &Key, patch: &Value) -> Result<Value, Error> {
        let call = Call { verb: "patch", method: Method::PATCH, kind, key, suffix: Write::Persist.query() };
        self.send(call, Some((MERGE_PATCH, patch))).await
    }

    pub async fn json_patch(&self, kind: Kind, key: &Key, patch: &Value, write: Write) -> Result<Value, Error> {
        let call = Call { verb: "patch", method: Method::PATCH, kind, key, suffix: write.query() };
        self.send(call, Some((JSON_PATCH, patch))).await
    }

    /// Replaces the status. Fails with a conflict unless `version` is the current one.
    pub async fn set_status(&self, kind: Kind, key: &Key, version: &str, status: &Value) -> Result<Value, Error> {
        let patch = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
            {"op": "add", "path": "/status", "value": status},
        ]);
        let suffix = format!("/status{}", Write::Persist.query());
        let call = Call { verb: "write the status of", method: Method::PATCH, kind, key, suffix };
        self.send(call, Some((JSON_PATCH, &patch))).await
    }

    /// Sets some fields of the status, and leaves the rest, which a later release may have written. Fails with a
    /// conflict unless `version` is the current one.
    pub async fn patch_status(&self, kind: Kind, key: &Key, version: &str, status: &Value) -> Result<Value, Error> {
        let patch = json!({"metadata": {"resourceVersion": version}, "status": status});
        let suffix = format!("/status{}", Write::Persist.query());
        let call = Call { verb: "write the status of", method: Method::PATCH, kind, key, suffix };
        self.send(call, Some((MERGE_PATCH, &patch))).await
    }

    /// Deletes the object with this UID, and never a successor of its name. Says whether it was still there.
    pub async fn delete(&self, kind: Kind, key: &Key, uid: &str) -> Result<bool, Error> {
        let options = json!({"preconditions": {"uid": uid}, "propagationPolicy": "Background"});
        let call = Call { verb: "delete", method: Method::DELETE, kind, key, suffix: String::new() };
        match self.send(call, Some((JSON, &options))).await {
            Err(error) if error.is_not_found() || error.is_conflict() => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    async fn send(&self, call: Call<'_>, body: Option<(&str, &Value)>) -> Result<Value, Error> {
        let Call { verb, method, kind, key, suffix } = call;
        let slash = if key.name.is_empty() { "" } else { "/" };
        let uri = format!("{}{slash}{}{suffix}", kind.path(&key.namespace), escaped(&key.name));
        let (content_type, body) =
            body.map_or((JSON, Vec::new()), |(type_, body)| (type_, json_that_is_yaml(body).into()));
        let request = Request::builder().method(method).uri(uri).header(header::CONTENT_TYPE, content_type).body(body);
        let answer = async {
            let request = request.map_err(kube::Error::HttpError)?;
            let text = tokio::time::timeout(TIMEOUT, self.client.request_text(request)).await??;
            Ok(serde_json::from_str(&text)?)
        };
        let action = || format!("{verb} {} {key}", kind.name).trim_end().to_owned();
        answer.await.map_err(|failure| Error { action: action(), failure })
    }
}

fn absent_as_none(outcome: Result<Value, Error>) -> Result<Option<Value>, Error> {
    match outcome {
        Err(error) if error.is_not_found() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The API server reads an apply as YAML, which refuses some characters that JSON leaves bare, and takes others for
/// line breaks.
fn json_that_is_yaml(body: &Value) -> String {
    let mut text = String::new();
    for character in body.to_string().chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                text += &format!("\\u{:04x}", u32::from(character));
            }
            _ => text.push(character),
        }
    }
    text
}
