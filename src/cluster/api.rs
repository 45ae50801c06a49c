//! Requests to the API server, in JSON, each with a deadline and an error that names its object.
//!
//! kube builds and sends them. Its typed `Api` is not used, since that drops the fields of a pod spec that it does not
//! know, and logs a whole answer that it cannot parse, Secrets included.

use std::borrow::Cow;
use std::time::Duration;

use futures::AsyncReadExt;
use kube::api::LogParams;
use kube::api::{DeleteParams, EvictParams, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::{Request, request};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Error, Failure};
use crate::api::{Kind, labels};
use crate::inventory::Key;
use crate::pod::{JsonSize, text};

/// This is longer than a webhook of ours may hold up a request.
pub(super) const TIMEOUT: Duration = Duration::from_secs(30);
const PAGE_SIZE: u32 = 500;
/// This is enough for the Deployment of the largest Environment, with its `managedFields`.
const MOST_VALUES: usize = 50_000;

type BuiltRequest = Result<http::Request<Vec<u8>>, request::Error>;

/// Whether a write takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Write {
    Persist,
    DryRun,
}

impl Write {
    fn post(self) -> PostParams {
        PostParams { dry_run: self == Write::DryRun, field_manager: Some(labels::MANAGER.into()) }
    }

    fn patch(self) -> PatchParams {
        PatchParams { dry_run: self == Write::DryRun, ..PatchParams::apply(labels::MANAGER) }
    }
}

#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    /// The most fields and list entries that one namespaced object may have. A larger object is not parsed.
    most_values: usize,
}

impl Api {
    pub fn new(client: kube::Client) -> Self {
        Self { client, most_values: usize::MAX }
    }

    /// A client that refuses very large objects. The operator uses it, so that a tenant cannot fill its memory by
    /// adding to an object that it reads or writes.
    pub fn with_size_limit(client: kube::Client) -> Self {
        Self { client, most_values: MOST_VALUES }
    }

    pub fn client(&self) -> &kube::Client {
        &self.client
    }

    /// The 34 of Kubernetes 1.34, which some providers write as `34+`. None if the API server does not say.
    pub async fn minor_version(&self) -> Option<u32> {
        timeout(TIMEOUT, self.client.apiserver_version()).await.ok()?.ok()?.minor.trim_end_matches('+').parse().ok()
    }

    pub async fn get(&self, kind: Kind, key: &Key) -> Result<Option<Value>, Error> {
        self.get_text(kind, key).await?.map(|text| self.parse("get", kind, key, &text)).transpose()
    }

    /// Gets an object as text, so that the caller can measure what a tenant wrote before parsing it.
    pub async fn get_text(&self, kind: Kind, key: &Key) -> Result<Option<String>, Error> {
        // kube refuses the names that no object can have.
        let Ok(request) = at(kind, key).get(&key.name, &GetParams::default()) else { return Ok(None) };
        match self.send_for_text("get", kind, key, Ok(request)).await {
            Err(error) if error.is_not_found() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Whether the object exists. Only its metadata is read.
    pub async fn exists(&self, kind: Kind, key: &Key) -> Result<bool, Error> {
        let Ok(request) = at(kind, key).get_metadata(&key.name, &GetParams::default()) else { return Ok(false) };
        unless_overtaken(self.send("get", kind, key, Ok(request)).await)
    }

    pub async fn list(&self, kind: Kind, namespace: &str, wanted: ListParams) -> Result<Vec<Value>, Error> {
        let key = &Key::new(namespace, "");
        let mut wanted = wanted.limit(PAGE_SIZE);
        let mut objects = Vec::new();
        loop {
            let mut page = self.send("list", kind, key, at(kind, key).list(&wanted)).await?;
            objects.extend(page.get_mut("items").and_then(Value::as_array_mut).into_iter().flat_map(std::mem::take));
            match text(&page["metadata"]["continue"]) {
                "" => return Ok(objects),
                token => wanted = wanted.continue_token(token),
            }
        }
    }

    /// Gets the columns and the first row that `kubectl get` prints. A key with no name stands for its whole namespace.
    pub async fn table(&self, kind: Kind, key: &Key) -> Result<Value, Error> {
        let by_name = (!key.name.is_empty()).then(|| format!("metadata.name={}", key.name));
        let mut request = at(kind, key).list(&ListParams { field_selector: by_name, ..ListParams::default().limit(1) });
        if let Ok(request) = &mut request {
            let table = http::HeaderValue::from_static("application/json;as=Table;v=v1;g=meta.k8s.io");
            request.headers_mut().insert(http::header::ACCEPT, table);
        }
        self.send("list", kind, key, request).await
    }

    /// Lists the objects that have podtailor's label, in the whole cluster.
    pub async fn list_ours(&self, kind: Kind) -> Result<Vec<Value>, Error> {
        self.list(kind, "", ListParams::default().labels(labels::OURS)).await
    }

    /// A field that the API server does not know is refused, not dropped.
    pub async fn create(&self, kind: Kind, object: &Value, write: Write) -> Result<Value, Error> {
        let key = &Key::new(&Key::of(object).namespace, "");
        let request = at(kind, key).create(&write.post(), Vec::new()).and_then(|request| {
            let strict = http::Request::post(format!("{}&fieldValidation=Strict", request.uri()));
            let strict = strict.header(http::header::CONTENT_TYPE, "application/json");
            strict.body(object.to_string().into()).map_err(request::Error::BuildRequest)
        });
        self.send("create", kind, key, request).await
    }

    /// Fails with a conflict unless the object's `resourceVersion` is the current one.
    pub async fn replace(&self, kind: Kind, object: &Value) -> Result<Value, Error> {
        let key = &Key::of(object);
        let request = at(kind, key).replace(&key.name, &Write::Persist.post(), object.to_string().into());
        self.send("update", kind, key, request).await
    }

    pub(super) async fn apply_whole(&self, kind: Kind, object: &Value, write: Write) -> Result<Value, Error> {
        let key = &Key::of(object);
        let request = at(kind, key).patch(&key.name, &write.patch().force(), &Patch::Apply(()));
        self.send("apply", kind, key, request.map(|request| request.map(|_| json_that_is_yaml(object).into()))).await
    }

    pub async fn merge_patch(&self, kind: Kind, key: &Key, patch: &Value) -> Result<Value, Error> {
        self.merge_patch_as(labels::MANAGER, kind, key, patch).await
    }

    pub async fn merge_patch_as(&self, manager: &str, kind: Kind, key: &Key, patch: &Value) -> Result<Value, Error> {
        let request = at(kind, key).patch(&key.name, &PatchParams::apply(manager), &Patch::Merge(patch));
        self.send("patch", kind, key, request).await
    }

    pub async fn json_patch(&self, kind: Kind, key: &Key, patch: &Value, write: Write) -> Result<Value, Error> {
        let request = operations(patch).and_then(|patch| at(kind, key).patch(&key.name, &write.patch(), &patch));
        self.send("patch", kind, key, request).await
    }

    /// Replaces the status, and gives the whole object as text. Fails with a conflict unless `version` is the current one.
    pub async fn set_status(&self, kind: Kind, key: &Key, version: &str, status: &Value) -> Result<String, Error> {
        let patch = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
            {"op": "add", "path": "/status", "value": status},
        ]);
        let request = operations(&patch).and_then(|patch| of_status(kind, key, &patch));
        self.send_for_text("write the status of", kind, key, request).await
    }

    /// Sets some fields of the status, and leaves the rest, which a later release may have written. Fails with a
    /// conflict unless `version` is the current one.
    pub async fn patch_status(&self, kind: Kind, key: &Key, version: &str, status: &Value) -> Result<String, Error> {
        let patch = json!({"metadata": {"resourceVersion": version}, "status": status});
        self.send_for_text("write the status of", kind, key, of_status(kind, key, &Patch::Merge(patch))).await
    }

    /// Deletes the object with this UID, and never a successor of its name. Says whether it was still there.
    pub async fn delete(&self, kind: Kind, key: &Key, uid: &str) -> Result<bool, Error> {
        Ok(self.delete_if(kind, key, only(uid)).await?.is_some())
    }

    /// Deletes the object only as it is described, and gives it as text. None if it has changed or gone.
    pub async fn delete_if(&self, kind: Kind, key: &Key, unchanged: Preconditions) -> Result<Option<String>, Error> {
        let request = at(kind, key).delete(&key.name, &DeleteParams::background().preconditions(unchanged));
        match self.send_for_text("delete", kind, key, request).await {
            Err(error) if error.is_overtaken() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// [`Api::delete`] for a pod, within its disruption budget.
    pub async fn evict(&self, key: &Key, uid: &str) -> Result<bool, Error> {
        let delete_options = Some(DeleteParams::background().preconditions(only(uid)));
        let eviction = EvictParams { delete_options, ..EvictParams::default() };
        unless_overtaken(self.send("evict", Kind::POD, key, at(Kind::POD, key).evict(&key.name, &eviction)).await)
    }

    /// The last lines that a container printed.
    pub async fn log(&self, pod: &Key, container: &str, is_previous_run: bool, lines: u32) -> Result<String, Error> {
        const MOST_BYTES: i64 = 4 << 20;
        let wanted = LogParams {
            container: Some(container.to_owned()),
            previous: is_previous_run,
            tail_lines: Some(lines.into()),
            limit_bytes: Some(MOST_BYTES),
            ..LogParams::default()
        };
        let read = async {
            let request = at(Kind::POD, pod).logs(&pod.name, &wanted).map_err(kube::Error::BuildRequest)?;
            let mut stream = Box::pin(self.client.request_stream(request).await?);
            let mut bytes = Vec::new();
            stream.read_to_end(&mut bytes).await.map_err(|error| Failure::Unreachable(error.to_string()))?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        let outcome = timeout(TIMEOUT, read).await.unwrap_or_else(|late| Err(late.into()));
        outcome.map_err(|failure| Error { action: format!("read the log of pod {pod}"), failure })
    }

    async fn send(&self, verb: &str, kind: Kind, key: &Key, request: BuiltRequest) -> Result<Value, Error> {
        self.parse(verb, kind, key, &self.send_for_text(verb, kind, key, request).await?)
    }

    fn parse(&self, verb: &str, kind: Kind, key: &Key, text: &str) -> Result<Value, Error> {
        let failed = |failure| Error { action: action(verb, kind, key), failure };
        if !key.namespace.is_empty() && !key.name.is_empty() && JsonSize::of_text(text).values > self.most_values {
            let why = format!("it has over {} fields and list entries; make it smaller", self.most_values);
            return Err(failed(Failure::Unreadable(serde::de::Error::custom(why))));
        }
        serde_json::from_str(&without_our_own_managed_fields(text)).map_err(|error| failed(error.into()))
    }

    async fn send_for_text(&self, verb: &str, kind: Kind, key: &Key, request: BuiltRequest) -> Result<String, Error> {
        let answer = async {
            Ok(timeout(TIMEOUT, self.client.request_text(request.map_err(kube::Error::BuildRequest)?)).await??)
        };
        answer.await.map_err(|failure| Error { action: action(verb, kind, key), failure })
    }
}

/// `managedFields` is a larger tree than the object itself, and tells something only when there is another manager.
fn without_our_own_managed_fields(object: &str) -> Cow<'_, str> {
    #[derive(Deserialize)]
    struct ManagedObject<'a> {
        #[serde(borrow)]
        metadata: ManagedMetadata<'a>,
    }
    #[derive(Deserialize)]
    struct ManagedMetadata<'a> {
        #[serde(borrow, rename = "managedFields")]
        only_entry: [ManagerEntry<'a>; 1],
    }
    #[derive(Deserialize)]
    struct ManagerEntry<'a> {
        manager: &'a str,
        #[serde(rename = "fieldsV1")]
        fields: &'a RawValue,
    }
    match serde_json::from_str::<ManagedObject<'_>>(object).map(|object| object.metadata.only_entry) {
        Ok([entry]) if entry.manager == labels::MANAGER => object.replacen(entry.fields.get(), "{}", 1).into(),
        _ => object.into(),
    }
}

pub(super) fn action(verb: &str, kind: Kind, key: &Key) -> String {
    match (&*key.namespace, &*key.name) {
        ("", "") => format!("{verb} {}", kind.plural),
        (namespace, "") => format!("{verb} {} in {namespace}", kind.plural),
        _ => format!("{verb} {kind} {key}"),
    }
}

fn at(kind: Kind, key: &Key) -> Request {
    Request::new(kind.path(&key.namespace))
}

fn of_status(kind: Kind, key: &Key, patch: &Patch<Value>) -> BuiltRequest {
    at(kind, key).patch_subresource("status", &key.name, &Write::Persist.patch(), patch)
}

fn operations(patch: &Value) -> Result<Patch<Value>, request::Error> {
    serde_json::from_value(patch.clone()).map(Patch::Json).map_err(request::Error::SerializeBody)
}

fn only(uid: &str) -> Preconditions {
    Preconditions { uid: Some(uid.to_owned()), resource_version: None }
}

/// Gives false in place of the error for an object that has changed or gone since it was read.
pub fn unless_overtaken<T>(outcome: Result<T, Error>) -> Result<bool, Error> {
    outcome.map(|_| true).or_else(|error| if error.is_overtaken() { Ok(false) } else { Err(error) })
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
