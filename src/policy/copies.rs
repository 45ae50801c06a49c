//! The ConfigMaps and Secrets that one version of a policy brings with it.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::AcceptedPolicy;
use super::revision::revision;
use crate::api::copies::{CopyEntry, CopyKind, TrackedContent};
use crate::api::{FieldProblem, Kind, PodDefaultsSpec};
use crate::inventory::CONTENT_HASH_LENGTH;
use crate::pod::{ContainerList, EPHEMERAL, is_unset, items, name_of, names_object, rename_config_map};

/// An entry of `copies`, as it is in force.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyCopy {
    pub entry: CopyEntry,
    pub is_tracked: bool,
    /// The content in force. None unless it is tracked and its source has been seen.
    pub content_hash: Option<String>,
}

impl PolicyCopy {
    pub fn all_of(spec: &PodDefaultsSpec, contents: &[TrackedContent]) -> Vec<Self> {
        let of_entry = |entry: &CopyEntry| {
            let is_tracked = entry.tracked.unwrap_or_else(|| is_read_only_at_start(spec, entry));
            let content = contents.iter().find(|it| is_tracked && it.kind == entry.kind && it.name == entry.name);
            Self { entry: entry.clone(), is_tracked, content_hash: content.map(|it| it.content_hash.clone()) }
        };
        spec.copies.iter().map(of_entry).collect()
    }

    /// Whether each content has immutable copies of its own.
    pub fn is_versioned(&self) -> bool {
        self.is_tracked && self.entry.kind == CopyKind::ConfigMap
    }

    /// The name of its copies. A versioned one has none until its source has been seen.
    pub fn copy_name(&self) -> Option<String> {
        if self.is_versioned() {
            self.content_hash.as_ref().map(|hash| format!("{}-{hash}", self.entry.name))
        } else {
            Some(self.entry.name.clone())
        }
    }

    /// Whether an object of this kind and name can be one of its copies, of any content.
    pub fn provides(&self, kind: Kind, name: &str) -> bool {
        let is_a_hash =
            |suffix: &str| suffix.len() == CONTENT_HASH_LENGTH && suffix.bytes().all(|it| it.is_ascii_hexdigit());
        let is_a_version = |rest: &str| self.is_versioned() && rest.strip_prefix('-').is_some_and(is_a_hash);
        let rest = name.strip_prefix(&self.entry.name);
        kind == self.entry.kind.kind() && rest.is_some_and(|rest| rest.is_empty() || is_a_version(rest))
    }

    /// Whether the two take the same keys of the same object.
    pub fn has_source_of(&self, other: &Self) -> bool {
        let keys =
            |copy: &Self| copy.entry.keys.as_ref().map(|keys| HashSet::<String>::from_iter(keys.iter().cloned()));
        self.entry.place() == other.entry.place() && keys(self) == keys(other)
    }

    pub fn tracked_content(&self) -> Option<TrackedContent> {
        let content_hash = self.content_hash.clone()?;
        Some(TrackedContent { kind: self.entry.kind, name: self.entry.name.clone(), content_hash })
    }
}

/// Whether the policy reads the object in a way that shows a running container no later change.
fn is_read_only_at_start(spec: &PodDefaultsSpec, entry: &CopyEntry) -> bool {
    let names_it = |part: &Value| names_object(part, entry.kind.kind().name, &entry.name);
    let specs = [&spec.template.spec, &spec.r#override.spec];
    let volumes = specs.iter().flat_map(|spec| items(&spec["volumes"])).filter(|volume| names_it(volume));
    let volumes: HashSet<&str> = volumes.map(name_of).collect();
    let has_sub_path = |mount: &Value| !is_unset(&mount["subPath"]) || !is_unset(&mount["subPathExpr"]);
    let mut containers = specs.iter().flat_map(|spec| ContainerList::all_in(spec).chain(items(&spec[EPHEMERAL])));
    containers.any(|container| {
        let mut mounts = items(&container["volumeMounts"]).iter();
        names_it(container) || mounts.any(|mount| has_sub_path(mount) && volumes.contains(name_of(mount)))
    })
}

/// The tracked ConfigMaps that the policy does not refer to. No pod can know the names of their copies.
pub fn unused(spec: &PodDefaultsSpec) -> Vec<FieldProblem> {
    let specs = [&spec.template.spec, &spec.r#override.spec];
    let is_used =
        |copy: &PolicyCopy| specs.iter().any(|spec| names_object(spec, Kind::CONFIG_MAP.name, &copy.entry.name));
    let message = "no pod gets it, since a tracked ConfigMap's copies are named after their content and only the policy's \
        own references follow; refer to it in template, or remove tracked";
    let copies = PolicyCopy::all_of(spec, &[]).into_iter().enumerate();
    let unused = copies.filter(|(_, copy)| copy.is_versioned() && !is_used(copy));
    unused.map(|(index, _)| FieldProblem::new(format!("spec.copies[{index}].tracked"), message)).collect()
}

/// Makes the policy's own references to a tracked ConfigMap name the version in force.
pub fn refer_to_versions(spec: &mut PodDefaultsSpec, copies: &[PolicyCopy]) {
    for copy in copies.iter().filter(|copy| copy.is_versioned()) {
        let Some(version) = copy.copy_name() else { continue };
        for template in [&mut spec.template, &mut spec.r#override] {
            rename_config_map(&mut Arc::make_mut(template).spec, &copy.entry.name, &version);
        }
    }
}

/// Whether the policy has copies, and nothing for which it would have to see a pod.
pub fn is_all_that_it_does(spec: &PodDefaultsSpec, copies: &[PolicyCopy]) -> bool {
    let shapes_pods =
        !spec.template.is_empty() || !spec.r#override.is_empty() || !spec.remove.is_empty() || !spec.images.is_empty();
    !copies.is_empty() && !shapes_pods && spec.rollout.is_none() && copies.iter().all(|copy| !copy.is_tracked)
}

impl AcceptedPolicy {
    pub fn copies(&self) -> &[PolicyCopy] {
        &self.settings().copies
    }

    /// What its status keeps of its tracked copies.
    pub fn contents(&self) -> Vec<TrackedContent> {
        self.copies().iter().filter_map(PolicyCopy::tracked_content).collect()
    }

    /// The entries of both versions, while it is staged.
    pub fn all_copies(&self) -> impl Iterator<Item = &PolicyCopy> {
        self.versions().flat_map(Self::copies)
    }

    /// The entry with the keys of both versions, since pods of the settled spec read the same copy during a rollout.
    pub fn with_keys_of_both_versions(&self, copy: &PolicyCopy) -> CopyEntry {
        let sharing =
            self.all_copies().filter(|it| it.entry.place() == copy.entry.place() && it.copy_name() == copy.copy_name());
        let keys: Option<Vec<&Vec<String>>> = sharing.map(|it| it.entry.keys.as_ref()).collect();
        CopyEntry { keys: keys.map(|lists| lists.into_iter().flatten().cloned().collect()), ..copy.entry.clone() }
    }

    /// Whether it is staged, and new content of tracked copies is all that pods would see of the edit.
    pub fn stages_only_content(&self) -> bool {
        let without_content = |version: &Self| {
            let scope = Vec::from_iter(version.namespace_rules().chain(version.pod_rules()));
            (revision(&version.spec().read_again(), &[]), scope)
        };
        let settled = self.staging().and_then(|staging| staging.settled.as_ref());
        settled.is_some_and(|it| it.contents() != self.contents() && without_content(it) == without_content(self))
    }

    /// The tracked copies whose content is another than under `earlier`.
    pub fn changed_copies<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a PolicyCopy> {
        let is_changed =
            |copy: &&PolicyCopy| copy.tracked_content().is_some_and(|it| !earlier.contents().contains(&it));
        self.copies().iter().filter(is_changed)
    }

    /// The tracked Secrets that a pod spec uses, and whose content is another than under `earlier`. A Secret keeps its
    /// name, so the spec itself shows no change.
    pub fn changed_secrets_in<'a>(&'a self, spec: &'a Value, earlier: &'a Self) -> impl Iterator<Item = &'a str> {
        let secrets = self.changed_copies(earlier).filter(|copy| !copy.is_versioned()).map(|copy| &*copy.entry.name);
        secrets.filter(|name| names_object(spec, Kind::SECRET.name, name))
    }
}
