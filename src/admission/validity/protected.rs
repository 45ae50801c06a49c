//! What is never replaced or removed: what a pod's controller relies on, and what the API server would put back.

use std::collections::HashSet;

use serde_json::Value;

use super::ValidationContext;
use crate::inventory::controller_of;
use crate::merge::{ChangeKind, Guard, ProposedChange, Skip, SkipReason, Step};
use crate::pod::defaults::is_added_entry;
use crate::pod::{PodPath, Quantity, items, name_of, text};

/// The API groups and kinds of the owners whose operator compares a pod's images with those that it asked for, and
/// replaces the pod for ever if they differ.
const COMPARING_IMAGES: [(&str, &str); 1] = [("postgresql.cnpg.io", "Cluster")];

pub struct ProtectedFields<'a> {
    pod: &'a Value,
    /// The kind of its controller.
    controller: Option<&'a str>,
    context: &'a ValidationContext<'a>,
    claim_volumes: HashSet<&'a str>,
}

impl<'a> ProtectedFields<'a> {
    pub fn of(pod: &'a Value, context: &'a ValidationContext<'a>) -> Self {
        let controller = controller_of(pod).map(|owner| text(&owner["kind"]));
        let claims = items(&pod["spec"]["volumes"]).iter().filter(|volume| !volume["persistentVolumeClaim"].is_null());
        Self { pod, controller, context, claim_volumes: claims.map(name_of).collect() }
    }

    /// Why the pod's controller, or its node, needs the value at `path` to stay.
    fn controlled(&self, path: &PodPath, before: &Value) -> Option<String> {
        let is_placement = || {
            path.is_within("spec.nodeSelector")
                || path.is_within("spec.affinity.nodeAffinity")
                || path.is_within("spec.tolerations") && !before.is_null()
        };
        if self.context.has_node && is_placement() {
            return Some("the pod has its node already, and keeps what lets it run there".to_owned());
        }
        let kind = self.controller?;
        let is_own = |map: &str, key: &str| !self.pod["metadata"][map][key].is_null();
        let is_claim = || path.key_in("spec.volumes").is_some_and(|name| self.claim_volumes.contains(name));
        let is_jobs = |key: &str| key.starts_with("batch.kubernetes.io/") && is_own("annotations", key);
        let relies = match kind {
            _ if path.key_in("metadata.labels").is_some_and(|key| is_own("labels", key)) => true,
            "StatefulSet" => *path == "spec.hostname" || *path == "spec.subdomain" || is_claim(),
            "Job" => *path == "spec.hostname" || path.key_in("metadata.annotations").is_some_and(is_jobs),
            _ => false,
        };
        relies.then(|| format!("the pod's {kind} relies on it; change it in the workload"))
    }

    /// Why the pod's images must not be moved to another registry.
    fn fixed_images(&self) -> Option<Skip> {
        let owner = controller_of(self.pod)?;
        let (group, _) = text(&owner["apiVersion"]).split_once('/')?;
        let kind = text(&owner["kind"]);
        COMPARING_IMAGES.contains(&(group, kind)).then(|| {
            let why =
                format!("its operator would replace a pod with another image for ever; change the image in the {kind}");
            Skip::new(SkipReason::Controlled, why)
        })
    }

    /// Why removing the value at `path` would be in vain.
    fn refilled(&self, path: &PodPath, before: &Value) -> Option<&'static str> {
        let spec = &self.pod["spec"];
        let plugins = &self.context.plugins;
        if let Some(key) = path.key_in("spec.nodeSelector") {
            return plugins
                .runtime_class_of(spec)?
                .node_selector
                .contains_key(key)
                .then_some("the RuntimeClass gives it again");
        }
        let place = path.in_container()?;
        if let Some((side, resource)) = place.amount() {
            let defaults = plugins.limit_range.of(resource)?;
            let default = if side == "limits" { &defaults.highest_limit } else { &defaults.highest_request };
            return (Some(default.as_ref()?.quantity) == Quantity::of(before)).then_some("a LimitRange gives it again");
        }
        (place.rest.ends_with("].hostPort") && spec["hostNetwork"] == true)
            .then_some("with hostNetwork, every port has one")
    }
}

impl Guard for ProtectedFields<'_> {
    fn objection(&self, &ProposedChange { step, path, edit, .. }: &ProposedChange<'_>) -> Option<Skip> {
        let controlled = |before| self.controlled(path, before).map(|why| Skip::new(SkipReason::Controlled, why));
        match edit {
            // A template replaces and removes nothing.
            _ if step == Step::Template => None,
            ChangeKind::Remove(entry) | ChangeKind::Enter(entry) if is_added_entry(path, entry) => {
                Some(Skip::new(SkipReason::ServerDefault, "the API server gives it to every pod"))
            }
            ChangeKind::Enter(_) => None,
            ChangeKind::Set(_) if step == Step::Images => self.fixed_images(),
            ChangeKind::Set(before) => controlled(before),
            ChangeKind::Remove(before) => {
                controlled(before).or_else(|| Some(Skip::new(SkipReason::Refilled, self.refilled(path, before)?)))
            }
        }
    }
}
