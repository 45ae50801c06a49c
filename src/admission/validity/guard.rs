//! What is never replaced or removed: what a pod's controller relies on, and what the API server would put back.

use std::collections::HashSet;

use serde_json::Value;

use super::Surroundings;
use crate::inventory::controller_of;
use crate::merge::{Guard, Skip};
use crate::pod::defaults::is_added_entry;
use crate::pod::{Quantity, is_within, items, name_of, text};

pub struct Reliance<'a> {
    pod: &'a Value,
    /// The kind of its controller.
    controller: Option<&'a str>,
    surroundings: &'a Surroundings<'a>,
    claim_volumes: HashSet<&'a str>,
}

impl<'a> Reliance<'a> {
    pub fn of(pod: &'a Value, surroundings: &'a Surroundings<'a>) -> Self {
        let controller = controller_of(pod).map(|owner| text(&owner["kind"]));
        let claims = items(&pod["spec"]["volumes"]).iter().filter(|volume| !volume["persistentVolumeClaim"].is_null());
        Self { pod, controller, surroundings, claim_volumes: claims.map(name_of).collect() }
    }

    fn controlled(&self, path: &str, before: &Value) -> Option<String> {
        let is_placement =
            ["spec.nodeSelector", "spec.affinity.nodeAffinity"].iter().any(|field| is_within(path, field))
                || is_within(path, "spec.tolerations") && !before.is_null();
        if self.surroundings.has_node && is_placement {
            return Some("the pod has its node already, and keeps what lets it run there".to_owned());
        }
        let kind = self.controller?;
        let own_key = |map: &str| {
            key_in(path.strip_prefix("metadata.")?, map).filter(|key| !self.pod["metadata"][map][key].is_null())
        };
        let is_claim = || key_in(path, "spec.volumes").is_some_and(|name| self.claim_volumes.contains(name));
        let is_jobs = |key: &str| key.starts_with("batch.kubernetes.io/");
        let relies = match kind {
            _ if own_key("labels").is_some() => true,
            "StatefulSet" => matches!(path, "spec.hostname" | "spec.subdomain") || is_claim(),
            "Job" => path == "spec.hostname" || own_key("annotations").is_some_and(is_jobs),
            _ => false,
        };
        relies.then(|| format!("the pod's {kind} relies on it; change it in the workload"))
    }

    fn refilled(&self, path: &str, before: &Value) -> Option<&'static str> {
        let (spec, plugins) = (&self.pod["spec"], &self.surroundings.plugins);
        if let Some((_, amount)) = path.split_once("].resources.") {
            let (side, resource) = amount.strip_suffix(']')?.split_once('[')?;
            let defaults = plugins.limit_range.of(resource)?;
            let default = if side == "limits" { &defaults.highest_limit } else { &defaults.highest_request };
            (Some(default.as_ref()?.quantity) == Quantity::of(before)).then_some("a LimitRange gives it again")
        } else if let Some(key) = key_in(path, "spec.nodeSelector") {
            plugins.runtime_class_of(spec)?.node_selector.contains_key(key).then_some("the RuntimeClass gives it again")
        } else {
            (path.ends_with("].hostPort") && spec["hostNetwork"] == true)
                .then_some("with hostNetwork, every port has one")
        }
    }
}

impl Guard for Reliance<'_> {
    fn is_foreign(&self, path: &str, entry: &Value) -> bool {
        is_added_entry(path, entry)
    }

    fn objection(&self, path: &str, before: &Value, after: Option<&Value>) -> Option<Skip> {
        if after.is_none() && self.is_foreign(path, before) {
            return Some(Skip::new("ServerDefault", "the API server gives it to every pod"));
        }
        let refilled = || self.refilled(path, before).filter(|_| after.is_none()).map(|why| Skip::new("Refilled", why));
        self.controlled(path, before).map(|why| Skip::new("Controlled", why)).or_else(refilled)
    }
}

/// The key in the first bracket after `collection`.
fn key_in<'p>(path: &'p str, collection: &str) -> Option<&'p str> {
    Some(path.strip_prefix(collection)?.strip_prefix('[')?.split_once(']')?.0)
}
