//! Reading and writing objects of any kind, as JSON.

use anyhow::{Context, Result, bail};
use http::Method;
use serde_json::{Value, json};

use super::{Manifest, Sandbox, ValueExt, kinds::Kind};

const JSON: &str = "application/json";

/// The API server's answer to a request that it accepted.
#[derive(Debug)]
pub struct Reply {
    pub object: Value,
    pub warnings: Vec<String>,
    created: bool,
}

/// The API server's answer to a request that it refused. Errors of this module downcast to it.
#[derive(Debug, thiserror::Error)]
#[error("{message} ({code})")]
pub struct Refusal {
    pub code: u16,
    pub message: String,
}

impl Sandbox {
    /// Any request. A reply that is not JSON comes as a string.
    pub async fn request(&self, method: Method, path: &str, content_type: &str, body: &Value) -> Result<Reply> {
        let mut request = http::Request::builder().method(&method).uri(path).header("content-type", content_type);
        if let Some(user) = &self.user {
            request = request.header("impersonate-user", user);
        }
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let failed = || format!("{method} {path}");
        let response = self.client.send(request.body(body.into())?).await.with_context(failed)?;
        let (head, body) = response.into_parts();
        let bytes = body.collect_bytes().await.with_context(failed)?;
        let is_json =
            head.headers.get("content-type").is_some_and(|value| value.as_bytes().starts_with(JSON.as_bytes()));
        let object = if is_json { serde_json::from_slice(&bytes)? } else { json!(String::from_utf8_lossy(&bytes)) };
        if !head.status.is_success() {
            let message = object["message"].as_str().unwrap_or(object.text()).to_owned();
            return Err(Refusal { code: head.status.as_u16(), message }).with_context(failed);
        }
        let warnings = head.headers.get_all("warning").iter().map(|header| warning_text(header.as_bytes())).collect();
        Ok(Reply { object, warnings, created: head.status == http::StatusCode::CREATED })
    }

    pub async fn get_path(&self, path: &str) -> Result<Value> {
        Ok(self.request(Method::GET, path, JSON, &Value::Null).await?.object)
    }

    /// The 34 of Kubernetes 1.34: for a test of what older API servers lack.
    pub async fn server_minor_version(&self) -> Result<u32> {
        let version = self.get_path("/version").await?;
        let minor = version["gitVersion"].text().split('.').nth(1);
        minor.and_then(|minor| minor.parse().ok()).with_context(|| format!("no minor version in {version}"))
    }

    /// An object's path. The name may go on with a subresource, as in `web/status`.
    pub fn path(&self, kind: &str, name: &str) -> Result<String> {
        Ok(format!("{}/{name}", Kind::named(kind)?.path(&self.namespace)))
    }

    pub async fn get(&self, kind: &str, name: &str) -> Result<Value> {
        self.get_path(&self.path(kind, name)?).await
    }

    pub async fn find(&self, kind: &str, name: &str) -> Result<Option<Value>> {
        unless_missing(self.get(kind, name).await)
    }

    /// The objects that a label selector picks; `""` picks all.
    pub async fn list(&self, kind: &str, selector: &str) -> Result<Vec<Value>> {
        let path = format!("{}?labelSelector={}", Kind::named(kind)?.path(&self.namespace), selector.replace(' ', "+"));
        Ok(self.get_path(&path).await?["items"].items().to_vec())
    }

    /// The pods that a label selector picks, without those that are being deleted.
    pub async fn pods(&self, selector: &str) -> Result<Vec<Value>> {
        let mut pods = self.list("Pod", selector).await?;
        pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        Ok(pods)
    }

    /// Server-side apply, forced. Returns the last object as stored. `apiVersion` may be left out.
    pub async fn apply(&self, manifest: impl Manifest) -> Result<Value> {
        Ok(self.write(manifest.objects(&self.namespace)?, Write::Apply).await?.object)
    }

    pub async fn create(&self, manifest: impl Manifest) -> Result<Value> {
        Ok(self.write(manifest.objects(&self.namespace)?, Write::Create).await?.object)
    }

    /// What a creation would store, and the warnings that admission gives.
    pub async fn dry_run(&self, manifest: impl Manifest) -> Result<Reply> {
        self.write(manifest.objects(&self.namespace)?, Write::DryRun).await
    }

    /// The message with which a dry run is refused; an error if it is accepted.
    pub async fn refusal(&self, manifest: impl Manifest) -> Result<String> {
        match self.dry_run(manifest).await {
            Ok(reply) => bail!("the API server accepted {}", reply.object),
            Err(error) => Ok(error.downcast::<Refusal>()?.message),
        }
    }

    /// A JSON merge patch, or a JSON patch if it is a list.
    pub async fn patch(&self, kind: &str, name: &str, patch: Value) -> Result<Value> {
        let content_type =
            if patch.is_array() { "application/json-patch+json" } else { "application/merge-patch+json" };
        let path = format!("{}?fieldManager=e2e-edit&fieldValidation=Strict", self.path(kind, name)?);
        Ok(self.request(Method::PATCH, &path, content_type, &patch).await?.object)
    }

    /// Starts the deletion of an object and its dependents. One that is missing is no error.
    pub async fn delete(&self, kind: &str, name: &str) -> Result<()> {
        self.delete_path(&self.path(kind, name)?).await
    }

    pub(super) async fn delete_path(&self, path: &str) -> Result<()> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let path = format!("{path}{separator}propagationPolicy=Background");
        unless_missing(self.request(Method::DELETE, &path, JSON, &Value::Null).await).map(drop)
    }

    /// A container's log; `""` names the only container.
    pub async fn logs(&self, pod: &str, container: &str) -> Result<String> {
        Ok(self.get("Pod", &format!("{pod}/log?container={container}")).await?.text().to_owned())
    }

    /// The events about objects of that name. Those of a policy are `t.within("default")`.
    pub async fn events(&self, name: &str) -> Result<Vec<Value>> {
        let path = format!("{}?fieldSelector=involvedObject.name={name}", Kind::named("Event")?.path(&self.namespace));
        Ok(self.get_path(&path).await?["items"].items().to_vec())
    }

    async fn write(&self, objects: Vec<Value>, how: Write) -> Result<Reply> {
        let mut last = None;
        for object in objects {
            last = Some(self.write_one(object, how).await?);
        }
        last.context("the manifest is empty")
    }

    async fn write_one(&self, mut object: Value, how: Write) -> Result<Reply> {
        let kind = Kind::named(object["kind"].text())?;
        if object["apiVersion"].is_null() {
            object["apiVersion"] = kind.api_version().into();
        }
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or(&self.namespace);
        let collection = kind.path(namespace);
        let options = "fieldManager=e2e&fieldValidation=Strict";
        let (method, path, content_type) = match how {
            Write::Apply => {
                let path = format!("{collection}/{}?{options}&force=true", object.name());
                (Method::PATCH, path, "application/apply-patch+yaml")
            }
            Write::Create => (Method::POST, format!("{collection}?{options}"), JSON),
            Write::DryRun => (Method::POST, format!("{collection}?{options}&dryRun=All"), JSON),
        };
        let reply = self.request(method, &path, content_type, &object).await?;
        if reply.created && how != Write::DryRun && !(kind.namespaced && self.owns(namespace)) {
            self.delete_afterwards(format!("{collection}/{}", reply.object.name()));
        }
        Ok(reply)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Write {
    Apply,
    Create,
    DryRun,
}

pub fn ensure_forbidden(result: Result<Value>, words: &str) -> Result<()> {
    let refusal = match result {
        Ok(object) => bail!("the API server accepted {object}"),
        Err(error) => error.downcast::<Refusal>()?,
    };
    anyhow::ensure!(refusal.code == 403 && refusal.message.contains(words), "{refusal}");
    Ok(())
}

pub(super) fn unless_missing<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.downcast_ref::<Refusal>().is_some_and(|refusal| refusal.code == 404) => Ok(None),
        result => result.map(Some),
    }
}

/// A `Warning` header is `299 - "quoted text"`.
fn warning_text(header: &[u8]) -> String {
    let header = String::from_utf8_lossy(header);
    let quoted = header.trim_start_matches("299 - ");
    serde_json::from_str(quoted).unwrap_or_else(|_| quoted.to_owned())
}
