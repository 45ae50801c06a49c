//! The record of an object of any kind, and of the definition of its kind.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::meta::RawMeta;
use super::{Meta, PackedLabels, Timestamp, Workload};
use crate::api::{Kind, labels};
use crate::pod::{entries, items, name_of, text};

#[derive(Clone, Debug, PartialEq)]
pub struct AnyObject {
    pub kind: Kind,
    pub meta: Meta,
    pub labels: PackedLabels,
    /// The whole object is kept, since a rule can name any field. A Secret keeps only its metadata.
    pub content: Value,
    /// When its spec may last have changed, by its `managedFields`.
    pub spec_written: Option<Timestamp>,
    /// Its workload record, if it is a pod or a kind that runs pods.
    pub workload: Option<Workload>,
}

impl AnyObject {
    pub fn new(kind: Kind, mut content: Value) -> serde_json::Result<Self> {
        let metadata = Option::<RawMeta>::deserialize(&content["metadata"])?.unwrap_or_default();
        let is_workload = Kind::WORKLOADS.contains(&kind) || matches!(kind, Kind::POD | Kind::REPLICA_SET);
        let workload = is_workload.then(|| Workload::read(kind, &content)).transpose()?;
        // The annotation is a copy of the whole object, a Secret's data too.
        for (pointer, bulk) in [("/metadata", "managedFields"), ("/metadata/annotations", labels::LAST_APPLIED)] {
            content.pointer_mut(pointer).and_then(Value::as_object_mut).and_then(|map| map.remove(bulk));
        }
        if kind == Kind::SECRET
            && let Some(fields) = content.as_object_mut()
        {
            fields.retain(|field, _| field == "metadata");
        }
        let spec_written = metadata.spec_written();
        Ok(Self { kind, labels: metadata.labels(), meta: metadata.into(), content, spec_written, workload })
    }

    pub fn status(&self) -> &Value {
        &self.content["status"]
    }

    /// The namespace and name of the Service that an EndpointSlice belongs to.
    pub fn service_place(&self) -> Option<(&str, &str)> {
        Some((&self.meta.namespace, self.labels.get("kubernetes.io/service-name")?))
    }
}

/// What a CustomResourceDefinition says about judging its objects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// The group and the name of the kind that it defines.
    pub defines: (String, String),
    pub annotations: Value,
    pub has_status: bool,
    /// The fields that the schema of any version gives the status.
    pub status_fields: BTreeSet<String>,
    /// The versions for which `kubectl get` prints a column from the `Ready` condition.
    versions_printing_ready: Vec<String>,
}

impl Definition {
    pub fn of(definition: &Value) -> Self {
        let has_status = |version: &Value| {
            let schema = &version["schema"]["openAPIV3Schema"];
            let takes_any_field = schema.is_null() || schema["x-kubernetes-preserve-unknown-fields"] == true;
            takes_any_field || !schema["properties"]["status"].is_null()
        };
        let annotations = definition["metadata"]["annotations"].as_object().into_iter().flatten();
        let ours = annotations.filter(|(key, _)| key.starts_with("podtailor.dev/"));
        let spec = &definition["spec"];
        let versions = items(&spec["versions"]);
        let prints_ready =
            |version: &&Value| items(&version["additionalPrinterColumns"]).iter().any(shows_ready_condition);
        Self {
            defines: (text(&spec["group"]).to_owned(), text(&spec["names"]["kind"]).to_owned()),
            annotations: ours.map(|(key, value)| (key, text(value))).collect(),
            has_status: versions.is_empty() || versions.iter().any(has_status),
            status_fields: versions.iter().flat_map(status_fields).collect(),
            versions_printing_ready: versions.iter().filter(prints_ready).map(|it| name_of(it).to_owned()).collect(),
        }
    }

    /// Reads what the columns of a Table show of the definition, for a user who may not read the definition itself.
    pub fn of_table(kind: Kind, table: &Value) -> Self {
        let shows_ready = |column: &Value| {
            // The API server describes a column by its path, unless the definition has a description for it.
            match text(&column["description"]).split_once("(in JSONPath format): ") {
                Some((_, path)) => shows_ready_condition(&json!({"name": column["name"], "jsonPath": path})),
                None => column["type"] == "string" && text(&column["name"]).eq_ignore_ascii_case("Ready"),
            }
        };
        let prints_ready = items(&table["columnDefinitions"]).iter().any(shows_ready);
        let version = kind.api_version.rsplit('/').next().filter(|_| prints_ready);
        Self {
            versions_printing_ready: Vec::from_iter(version.map(str::to_owned)),
            ..Self::of(&json!({"spec": {"group": kind.group(), "names": {"kind": kind.name}}}))
        }
    }

    /// Whether the definition promises a `Ready` condition in this version of the kind. The version matters because a
    /// project may drop the status in a later one.
    pub fn prints_ready(&self, kind: Kind) -> bool {
        let version = kind.api_version.rsplit('/').next();
        self.versions_printing_ready.iter().any(|printing| Some(printing.as_str()) == version)
    }
}

fn status_fields(version: &Value) -> impl Iterator<Item = String> {
    let status = &version["schema"]["openAPIV3Schema"]["properties"]["status"];
    entries(&status["properties"]).map(|(field, _)| field.to_string())
}

/// Whether a printer column shows the `Ready` condition. Its path either picks the condition by type, in either kind of
/// quotes, or picks it by position under the heading `Ready`.
fn shows_ready_condition(column: &Value) -> bool {
    let Some((_, choice)) = text(&column["jsonPath"]).split_once("status.conditions") else { return false };
    if choice.contains("@.type") {
        choice.split(['"', '\'']).any(|quoted| quoted == "Ready")
    } else {
        text(&column["name"]).eq_ignore_ascii_case("Ready")
    }
}
