//! The URL path at which the API server sends a pod to the webhook. See `docs/design/stamp-and-probe.md`.
//!
//! ```text
//! /pods/POLICY/GENERATION/REVISION[.STAMP]    a policy's own configuration
//! /pods/00-podtailor/0/shared[.STAMP]         the shared configuration
//! ```
//!
//! Both have one shape, because replicas of an earlier release answer them during an upgrade.

use std::collections::BTreeSet;
use std::fmt;

use serde::Deserialize;
use serde_json::{Value, json};

use super::NAME_PREFIX;
use crate::api::names;
use crate::pod::text;
use crate::policy::{AcceptedPolicy, PolicySet};

/// Tells a replica which configuration made a call, and how recent its policies must be to answer it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "(String, i64, String)")]
pub struct WebhookPath {
    pub caller: Caller,
    pub stamp: Option<Stamp>,
}

/// The webhook configuration that makes a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caller {
    Shared,
    Own { policy: String, generation: i64, revision: String },
}

/// One call applies every matching policy, so a replica must know that it has them all. The stamp is written
/// `HASH.CLUSTER_VERSION[.TEAM_VERSION]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// A hash of the generations that a call may have to apply.
    hash: String,
    /// A watch of cluster policies that has reached this `resourceVersion` has delivered those generations.
    pub cluster_version: u64,
    /// The same for team policies, if the stamp covers any.
    pub team_version: Option<u64>,
}

impl WebhookPath {
    /// The route for the HTTP server. Its three segments deserialize to this type.
    pub const ROUTE: &str = "/pods/{policy}/{generation}/{revision}";

    /// The name of the policy whose own configuration made the call.
    pub fn own_policy(&self) -> Option<&str> {
        if let Caller::Own { policy, .. } = &self.caller { Some(policy) } else { None }
    }

    /// That policy, in the version that the path names if a rollout keeps two.
    pub fn policy_in<'a>(&self, policies: &'a PolicySet) -> Option<&'a AcceptedPolicy> {
        let Caller::Own { policy, revision, .. } = &self.caller else { return None };
        let policy = policies.get(policy)?;
        policy.versions().find(|version| version.revision() == revision).or(Some(policy))
    }
}

impl From<(String, i64, String)> for WebhookPath {
    fn from((policy, generation, last): (String, i64, String)) -> Self {
        let revision = last.split('.').next().unwrap_or_default().to_owned();
        // A path with an invalid name stays a policy's, so that the handler refuses it.
        let is_shared = generation == 0 && names::is_dns_subdomain(&policy);
        let caller = if is_shared { Caller::Shared } else { Caller::Own { policy, generation, revision } };
        Self { caller, stamp: Stamp::in_segment(&last) }
    }
}

impl fmt::Display for WebhookPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.caller {
            Caller::Shared => write!(formatter, "/pods/{NAME_PREFIX}/0/shared")?,
            Caller::Own { policy, generation, revision } => {
                write!(formatter, "/pods/{policy}/{generation}/{revision}")?
            }
        }
        let Some(Stamp { hash, cluster_version, team_version }) = &self.stamp else { return Ok(()) };
        write!(formatter, ".{hash}.{cluster_version}")?;
        team_version.map_or(Ok(()), |version| write!(formatter, ".{version}"))
    }
}

impl Stamp {
    /// The stamp that covers `policies`, if there are any. The `live` configuration keeps its stamp while the policies
    /// are the same, so that a new leader rewrites nothing.
    pub fn of(policies: &[&AcceptedPolicy], [cluster_version, team_version]: [u64; 2], live: &Value) -> Option<Self> {
        let generations = BTreeSet::from_iter(policies.iter().map(|policy| (policy.uid(), policy.generation())));
        if generations.is_empty() {
            return None;
        }
        // A halt and a canary change what pods get, with no new generation.
        let stages = BTreeSet::from_iter(policies.iter().filter_map(|it| Some((it.uid(), it.staging()?.percent))));
        let canaries = policies.iter().filter_map(|it| Some((it.uid(), &it.staging()?.canary.as_ref()?.workload)));
        let canaries = BTreeSet::from_iter(canaries);
        let mut content = match (stages.is_empty(), canaries.is_empty()) {
            (true, _) => json!(generations),
            (false, true) => json!([generations, stages]),
            (false, false) => json!([generations, stages, canaries]),
        };
        // So does new content of a tracked copy.
        let tracking = policies.iter().filter(|policy| !policy.contents().is_empty());
        let revisions = BTreeSet::from_iter(tracking.map(|policy| (policy.uid(), policy.revision())));
        if !revisions.is_empty() {
            content = json!([content, revisions]);
        }
        let hash = names::short_hash(content.to_string(), 10);
        let client = &live["webhooks"][0]["clientConfig"];
        let live_path = client["url"].as_str().unwrap_or(text(&client["service"]["path"]));
        let kept = live_path.rsplit('/').next().and_then(Self::in_segment).filter(|live| live.hash == hash);
        let team_version = policies.iter().any(|policy| policy.team().is_some()).then_some(team_version);
        kept.or(Some(Self { hash, cluster_version, team_version }))
    }

    /// Reads the stamp that follows the revision in a path's last segment.
    fn in_segment(segment: &str) -> Option<Self> {
        let mut parts = segment.splitn(4, '.').skip(1);
        Some(Self {
            hash: parts.next()?.to_owned(),
            cluster_version: parts.next()?.parse().ok()?,
            team_version: parts.next().map(str::parse).transpose().ok()?,
        })
    }
}
