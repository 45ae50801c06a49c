//! The end of a webhook's path. One call applies every matching policy, so a replica must know that it has them all.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::api::names;
use crate::pod::text;
use crate::policy::AcceptedPolicy;

/// Reads `.HASH.VERSION`, with a second version beside team policies: which generations a call may have to apply, and
/// a `resourceVersion` of each kind by which a watch has delivered them.
pub struct Stamp;

impl Stamp {
    /// `versions` are in the order of [`Kind::POLICIES`](crate::api::Kind::POLICIES). The `live` configuration keeps its
    /// stamp while the policies are the same, so that a new leader rewrites nothing.
    pub fn of(policies: &[&AcceptedPolicy], [of_cluster, of_teams]: [u64; 2], live: &Value) -> String {
        let generations = BTreeSet::from_iter(policies.iter().map(|policy| (policy.uid(), policy.generation())));
        if generations.is_empty() {
            return String::new();
        }
        // A halt changes what pods get, with no new generation.
        let stages = BTreeSet::from_iter(policies.iter().filter_map(|it| Some((it.uid(), it.staging()?.percent))));
        let content = if stages.is_empty() { json!(generations) } else { json!([generations, stages]) };
        let hash = format!(".{}.", names::short_hash(content.to_string(), 10));
        let client = &live["webhooks"][0]["clientConfig"];
        let path = client["url"].as_str().unwrap_or(text(&client["service"]["path"]));
        let are_numbers = |versions: &str| versions.split('.').all(|version| version.parse::<u64>().is_ok());
        match path.rsplit_once(&hash) {
            Some((_, kept)) if are_numbers(kept) => format!("{hash}{kept}"),
            _ if policies.iter().any(|policy| policy.team().is_some()) => format!("{hash}{of_cluster}.{of_teams}"),
            _ => format!("{hash}{of_cluster}"),
        }
    }

    /// Takes a path's last segment apart: the revision, and the versions, which are 0 where it has none.
    pub fn read(segment: &str) -> (&str, [u64; 2]) {
        let version =
            |position| segment.split('.').nth(position).and_then(|it: &str| it.parse().ok()).unwrap_or_default();
        (segment.split('.').next().unwrap_or_default(), [version(2), version(3)])
    }
}
