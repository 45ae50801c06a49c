//! Objects as tests write and read them: YAML text or JSON values.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

/// By default it waits, and ends at once on SIGTERM.
pub const BUSYBOX: &str = "local/busybox:1";
/// The same files under another name, for a change of image.
pub const OTHER_BUSYBOX: &str = "local/busybox:2";

/// JSON, or YAML documents in which `$NAMESPACE` stands for the test's namespace.
pub trait Manifest {
    fn objects(&self, namespace: &str) -> Result<Vec<Value>>;
}

impl Manifest for str {
    fn objects(&self, namespace: &str) -> Result<Vec<Value>> {
        let text = self.replace("$NAMESPACE", namespace);
        let documents: Vec<Value> = serde_saphyr::from_multiple(&text).with_context(|| format!("bad YAML:\n{text}"))?;
        Ok(documents.into_iter().filter(|document| !document.is_null()).collect())
    }
}

impl Manifest for String {
    fn objects(&self, namespace: &str) -> Result<Vec<Value>> {
        self.as_str().objects(namespace)
    }
}

impl Manifest for Value {
    fn objects(&self, _: &str) -> Result<Vec<Value>> {
        Ok(self.as_array().cloned().unwrap_or_else(|| vec![self.clone()]))
    }
}

impl<T: Manifest + ?Sized> Manifest for &T {
    fn objects(&self, namespace: &str) -> Result<Vec<Value>> {
        (**self).objects(namespace)
    }
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The text of a file in `config/samples/`.
pub fn sample(name: &str) -> Result<String> {
    let path = repository("config/samples").join(name);
    std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
}

/// The name of a policy's webhook configuration. Written apart from the product's, so that a change of it is noticed.
pub fn configuration_of(policy: &str) -> String {
    format!("00-podtailor-{policy}")
}

pub const SHARED_CONFIGURATION: &str = "00-podtailor";

/// A policy's spec, with a configuration of its own: for a test that reads or edits it, or counts its calls.
pub fn dedicated(spec: Value) -> Value {
    spec.with(json!({"webhook": {"dedicated": true}}))
}

/// A plain pod with one idle container, `main`.
pub fn pod(name: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name},
        "spec": {"containers": [{"name": "main", "image": BUSYBOX}]},
    })
}

/// Short ways into an object. What is absent reads as empty or null, as with indexing.
pub trait ValueExt {
    fn name(&self) -> &str;
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    /// The entry of this list that has that `name`.
    fn named(&self, name: &str) -> &Value;
    /// The `name` of each entry of this list.
    fn names(&self) -> Vec<&str>;
    fn condition(&self, condition_type: &str) -> &Value;
    /// This value with a JSON merge patch applied.
    fn with(&self, patch: Value) -> Value;
}

impl ValueExt for Value {
    fn name(&self) -> &str {
        self["metadata"]["name"].text()
    }

    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn named(&self, name: &str) -> &Value {
        self.items().iter().find(|entry| entry["name"] == name).unwrap_or(&Value::Null)
    }

    fn names(&self) -> Vec<&str> {
        self.items().iter().map(|entry| entry["name"].text()).collect()
    }

    fn condition(&self, condition_type: &str) -> &Value {
        let conditions = self["status"]["conditions"].items();
        conditions.iter().find(|condition| condition["type"] == condition_type).unwrap_or(&Value::Null)
    }

    fn with(&self, patch: Value) -> Value {
        let mut patched = self.clone();
        json_patch::merge(&mut patched, &patch);
        patched
    }
}
