//! The end of a webhook's path. One call applies every matching policy, so a replica must know that it has them all.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::api::names;
use crate::defaults::AcceptedPolicy;
use crate::merge::text;

/// Reads `.HASH.VERSION`: which generations a call may have to apply, and a `resourceVersion` of policies by which a
/// watch has delivered them.
pub struct Stamp;

impl Stamp {
    /// The `live` configuration keeps its stamp while the policies are the same, so that a new leader rewrites nothing.
    pub fn of<'a>(policies: impl Iterator<Item = &'a AcceptedPolicy>, version: u64, live: &Value) -> String {
        let generations = BTreeSet::from_iter(policies.map(|policy| (policy.uid(), policy.generation())));
        if generations.is_empty() {
            return String::new();
        }
        let hash = format!(".{}.", names::short_hash(json!(generations).to_string(), 10));
        let client = &live["webhooks"][0]["clientConfig"];
        let path = client["url"].as_str().unwrap_or(text(&client["service"]["path"]));
        let kept = path.rsplit_once(&hash).and_then(|(_, version)| version.parse().ok());
        format!("{hash}{}", kept.unwrap_or(version))
    }

    /// Takes a path's last segment apart: the revision, and the version if there is a stamp.
    pub fn read(segment: &str) -> (&str, Option<u64>) {
        let mut parts = segment.split('.');
        (parts.next().unwrap_or_default(), parts.nth(1).and_then(|version| version.parse().ok()))
    }
}
