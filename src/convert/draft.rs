//! One conversion under way: what is said about it, and where each part of the result came from.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::api::{self, labels, names};
use crate::manifest::{Findings, Manifest};
use crate::pod::{PodPath, entries, is_reserved, is_unset, items, name_of, set_field, text};

/// Where the results go.
#[derive(Clone, Copy, Default)]
pub struct Placing<'a> {
    /// The namespace for an original that names none.
    pub namespace: Option<&'a str>,
    /// Whether an original that lives in a namespace becomes a team policy there.
    pub as_team_policies: bool,
}

pub struct Draft<'a> {
    pub original: &'a Manifest,
    pub findings: Findings,
    pub placing: Placing<'a>,
    /// A path in the result, and the same place in the original. Any other path is the same in both.
    origins: Vec<(String, String)>,
    said: &'a mut HashSet<&'static str>,
}

impl<'a> Draft<'a> {
    pub fn new(original: &'a Manifest, placing: Placing<'a>, said: &'a mut HashSet<&'static str>) -> Self {
        Self { original, findings: Findings::default(), placing, origins: Vec::new(), said }
    }

    /// Adds a note about the field at `path` in the original.
    pub fn note(&mut self, path: &str, message: impl Into<String>) {
        self.findings.notes.push(self.original.diagnose(path, message));
    }

    /// Adds a note only once. This is for what holds for every object of a tool, and would drown the other notes.
    pub fn note_once(&mut self, message: &'static str) {
        if self.said.insert(message) {
            self.note("", message);
        }
    }

    /// Adds an error about the field at `path` in the result, and points it to where that field came from in the
    /// original.
    pub fn refuse_result(&mut self, path: &str, message: String) {
        let around = self.origins.iter().filter(|(ours, _)| PodPath::from(path).is_within(ours));
        let closest = around.max_by_key(|(ours, _)| ours.len());
        let path = closest.map_or_else(|| path.to_owned(), |(ours, theirs)| format!("{theirs}{}", &path[ours.len()..]));
        let error = self.original.diagnose(&path, message);
        // One field of the original can reach several of the result.
        if !self.findings.errors.contains(&error) {
            self.findings.errors.push(error);
        }
    }

    pub fn came_from(&mut self, ours: impl Into<String>, theirs: impl Into<String>) {
        self.origins.push((ours.into(), theirs.into()));
    }

    /// Refuses the containers that the other tool added under a name that means something else here.
    pub fn refuse_reserved(&mut self, containers: &Value, path: &str, except: &[&str]) {
        for (index, name) in items(containers).iter().map(name_of).enumerate() {
            if is_reserved(name) && !except.contains(&name) {
                let message = format!("podtailor reserves the name {name:?}, and would add no container; rename it");
                self.findings.errors.push(self.original.diagnose(&format!("{path}[{index}].name"), message));
            }
        }
    }

    /// The original's metadata as its author wrote it, with the namespace that it is to be in, if one is known.
    pub fn metadata(&mut self, theirs: &Value) -> Value {
        let mut metadata = json!({"name": theirs["name"]});
        let namespace = Some(text(&theirs["namespace"])).filter(|name| !name.is_empty()).or(self.placing.namespace);
        set_field(&mut metadata, "namespace", json!(namespace));
        for field in ["labels", "annotations"] {
            let own = entries(&theirs[field]).filter(|(key, value)| !ties_to_an_owner(key, text(value)));
            set_field(&mut metadata, field, own.map(|(key, value)| (key, value.clone())).collect());
        }
        for field in ["finalizers", "ownerReferences"].into_iter().filter(|field| !is_unset(&theirs[field])) {
            self.note(&format!("metadata.{field}"), "dropped, since they are about the old object");
        }
        metadata
    }

    /// A policy for the original's namespace. A cluster policy's name holds the namespace.
    pub fn policy(&mut self, theirs: &Value, mut spec: Value) -> Value {
        let mut metadata = self.metadata(theirs);
        let mut namespace = take(&mut metadata, "namespace");
        if namespace.is_null() {
            self.note("metadata", "it names no namespace, so the policy is for \"default\"; choose another with -n");
            namespace = "default".into();
        }
        if self.placing.as_team_policies {
            if !spec["podTemplate"].is_null() {
                spec["podTemplate"]["enabled"] = true.into();
            }
            return team_policy(metadata, text(&namespace), spec);
        }
        let whole = format!("{}-{}", text(&namespace), text(&metadata["name"]));
        let name = names::fit(&whole, "");
        if name != whole {
            self.note("metadata.name", format!("the policy is named {name:?}, since {whole:?} is over 63 characters"));
        }
        metadata["name"] = name.into();
        spec["namespaces"] = json!([namespace]);
        self.came_from("spec.namespaces", "metadata.namespace");
        self.came_from("spec.namespaces[0]", "metadata.namespace");
        json!({"apiVersion": api::API_VERSION, "kind": "PodDefaults", "metadata": metadata, "spec": spec})
    }
}

/// Whether kubectl, Argo CD, Flux or Helm knows its own object by this label or annotation. With it, that tool would take
/// the result for a leftover, and delete it.
fn ties_to_an_owner(key: &str, value: &str) -> bool {
    match key.split_once('/') {
        Some(("argocd.argoproj.io", name)) => matches!(name, "instance" | "tracking-id" | "installation-id"),
        Some(("app.kubernetes.io", name)) => name == "instance" || (name, value) == ("managed-by", "Helm"),
        Some(("meta.helm.sh", _) | ("helm.sh", "chart")) => true,
        Some((domain, "name" | "namespace")) => domain.ends_with(".toolkit.fluxcd.io"),
        _ => key == labels::LAST_APPLIED,
    }
}

pub fn team_policy(mut metadata: Value, namespace: &str, mut spec: Value) -> Value {
    metadata["namespace"] = namespace.into();
    if spec["namespaces"] == json!([namespace]) {
        take(&mut spec, "namespaces");
    }
    json!({"apiVersion": api::API_VERSION, "kind": api::Kind::TEAM_POLICY.name, "metadata": metadata, "spec": spec})
}

/// Removes a field. Null when there was none.
pub fn take(object: &mut Value, field: &str) -> Value {
    object.as_object_mut().and_then(|fields| fields.remove(field)).unwrap_or_default()
}

/// An object of the fields whose values are set. Null when none is.
pub fn object_of<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let mut object = Value::Null;
    fields.into_iter().for_each(|(field, value)| set_field(&mut object, field, value));
    object
}

/// The labels and annotations of `holder`, as a pod template's metadata.
pub fn pod_metadata(holder: &Value) -> Value {
    object_of(["labels", "annotations"].map(|field| (field, holder[field].clone())))
}
