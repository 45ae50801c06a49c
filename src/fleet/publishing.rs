//! Decides which webhook configurations to publish, probe and withdraw. See `docs/design/stamp-and-probe.md`.
//!
//! The leader works in rounds that each cover every policy:
//!
//! ```text
//! Round::configurations  ->  write and probe each one  ->  Round::conclude, for each policy
//! ```
//!
//! A configuration's *holder* is the name of the policy that has it to itself, or [`labels::SHARED`]. Times are
//! durations since the operator started.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::owned::{CoScopedWebhooks, Configuration, configuration_name};
use super::status::Publication;
use crate::api::{Kind, labels};
use crate::inventory::Owned;
use crate::policy::{AcceptedPolicy, PolicySet};

/// A probe passes through one API server. The others get this long before a policy leaves its old configuration.
pub const HANDOVER: Duration = Duration::from_secs(2);

/// The webhook configurations that the cluster holds.
pub trait LiveConfigurations: Sync {
    fn named(&self, name: &str) -> Option<Arc<Owned>>;

    /// The holder's configuration, unless it is someone else's object or is being deleted.
    fn held_by(&self, holder: &str) -> Option<Arc<Owned>> {
        let live = self.named(&configuration_name(holder));
        live.filter(|live| live.belongs_to(Kind::POLICY) == Some(holder) && !live.deleting)
    }

    fn sends_pods(&self, holder: &str) -> bool {
        self.held_by(holder).is_some_and(|live| live.webhooks.as_ref().is_some_and(|it| it.has_pod_entry))
    }

    /// Whether the shared configuration sends the policy's pods. It names its cluster policies as its owners.
    fn shares(&self, policy: &AcceptedPolicy) -> bool {
        let Some(live) = self.held_by(labels::SHARED) else { return false };
        let Some(webhooks) = &live.webhooks else { return false };
        webhooks.has_pod_entry && (policy.team().is_some() || webhooks.owners.contains(policy.uid()))
    }

    /// Whether the policy has its webhook enabled, and no configuration sends its pods.
    fn lacks(&self, policy: &AcceptedPolicy) -> bool {
        policy.settings().webhook.enabled && !self.sends_pods(policy.name()) && !self.shares(policy)
    }
}

/// What probes have shown of one configuration. It is probed again only on a sign that it has changed.
#[derive(Default)]
pub struct ProbeHistory {
    /// The hash of the configuration that the API server was last seen to use.
    pub confirmed_hash: Option<String>,
    /// Whether the last probe failed. The next one is then tried only once, so that it holds up no round.
    pub is_failing: bool,
    /// Since when each policy's pods have come through the configuration, by the policy's UID.
    pub serving_since: HashMap<String, Duration>,
}

impl ProbeHistory {
    /// Whether the configuration with this hash needs a probe. `was_written` says that the apply changed the object.
    pub fn is_due(&mut self, config_hash: &str, was_written: bool) -> bool {
        if was_written {
            self.confirmed_hash = None;
            self.is_failing = false;
        }
        self.confirmed_hash.as_deref() != Some(config_hash)
    }
}

/// What becomes of a policy at the end of a round.
#[derive(Debug, PartialEq)]
pub enum Conclusion {
    /// It is on its way to another configuration, so there is nothing to report yet.
    Moving,
    /// Its own configuration is not needed, and is to be deleted.
    Withdraw,
    /// This goes into its status.
    Report(Publication),
}

/// What the decisions of a round rest on.
pub struct Round<'p, 'a> {
    pub policies: &'p PolicySet,
    pub live: &'a dyn LiveConfigurations,
    /// By holder.
    pub probes: &'a HashMap<String, ProbeHistory>,
    pub now: Duration,
}

impl<'p> Round<'p, '_> {
    /// The configurations to write. A policy that leaves the shared one stays in it until its own has taken over. Only
    /// for that time is a suspended policy's own configuration written.
    pub fn configurations(&self) -> Vec<Configuration<'p>> {
        let mut wanted = Vec::new();
        let mut shared = Vec::new();
        for policy in self.policies.all().map(Arc::as_ref).filter(|policy| policy.settings().webhook.enabled) {
            let should_share = self.policies.is_shared(policy);
            let is_sharing = self.live.shares(policy);
            if should_share || is_sharing && !self.has_taken_over(policy.name(), policy) {
                shared.push(policy);
            }
            if !should_share && (is_sharing || !policy.settings().suspend) {
                wanted.push(Configuration::Own(policy));
            }
        }
        wanted.extend((!shared.is_empty()).then_some(Configuration::Shared(shared)));
        wanted
    }

    /// `outcomes` say by holder how the writes and probes of this round ended.
    pub fn conclude(&self, policy: &AcceptedPolicy, outcomes: &HashMap<&str, Publication>) -> Conclusion {
        let settings = policy.settings();
        let is_shared = self.policies.is_shared(policy);
        let report = outcomes.get(if is_shared { labels::SHARED } else { policy.name() }).cloned().unwrap_or_default();
        if !report.is_complete() {
            return Conclusion::Report(if policy.team().is_some() { report.for_a_team() } else { report });
        }
        if (is_shared || !settings.webhook.enabled && !settings.suspend) && self.live.held_by(policy.name()).is_some() {
            let is_early = is_shared && !self.has_taken_over(labels::SHARED, policy);
            return if is_early { Conclusion::Moving } else { Conclusion::Withdraw };
        }
        // A suspended policy may be edited by hand once it has a report, so it must have left the shared configuration.
        let is_leaving = !is_shared && settings.suspend && self.live.shares(policy);
        let can_leave = outcomes.get(labels::SHARED).is_none_or(Publication::is_complete);
        if is_leaving && can_leave { Conclusion::Moving } else { Conclusion::Report(report) }
    }

    /// Whether the holder's configuration has sent the policy's pods for long enough that every API server uses it.
    fn has_taken_over(&self, holder: &str, policy: &AcceptedPolicy) -> bool {
        let since = self.probes.get(holder).and_then(|probes| probes.serving_since.get(policy.uid()));
        since.is_some_and(|since| *since + HANDOVER <= self.now)
    }
}

/// The policies that a configuration's stamp covers: those that a call through it may be the first to apply.
pub fn stamped<'p>(
    configuration: &Configuration<'p>,
    policies: &'p PolicySet,
    groups: &[CoScopedWebhooks<'p>],
) -> Vec<&'p AcceptedPolicy> {
    let Configuration::Own(policy) = configuration else { return policies.all().map(Arc::as_ref).collect() };
    // The path has the policy's own generation, but not how far its rollout has come.
    groups.iter().flat_map(|group| group.after(policy)).chain(policy.staging().map(|_| *policy)).collect()
}
