//! Which configurations can meet the same pod.

use std::collections::HashSet;
use std::sync::Arc;

use crate::inventory::Namespace;
use crate::policy::{AcceptedPolicy, PolicySet};

/// The time that the API server gives a whole request.
const REQUEST_SECONDS: i32 = 34;

/// The policies with a configuration of their own that reach one namespace.
pub struct CoScopedWebhooks<'a> {
    namespace: &'a str,
    own: Vec<&'a AcceptedPolicy>,
    /// The timeout of the shared configuration, or 0 if that does not send the namespace's pods.
    shared_timeout: i32,
}

impl<'a> CoScopedWebhooks<'a> {
    /// One group for each distinct set of configurations that a namespace has.
    pub fn all(policies: &'a PolicySet, namespaces: &'a [Arc<Namespace>]) -> Vec<Self> {
        let has_its_own = |policy: &&AcceptedPolicy| policy.settings().webhook.enabled && !policies.is_shared(policy);
        let own = Vec::from_iter(policies.all().map(Arc::as_ref).filter(has_its_own));
        let shared_timeout = policies.shared().map(timeout_of).max().unwrap_or_default();
        if own.is_empty() {
            return Vec::new();
        }
        let mut seen = HashSet::new();
        let groups = namespaces.iter().map(|namespace| Self {
            namespace: &namespace.name,
            own: own.iter().copied().filter(|policy| policies.installation().reaches(policy, namespace)).collect(),
            shared_timeout: if policies.shared_scope_holds(namespace) { shared_timeout } else { 0 },
        });
        groups
            .filter(|it| seen.insert((Vec::from_iter(it.own.iter().map(|policy| policy.name())), it.shared_timeout)))
            .collect()
    }

    /// The policies that a call for `policy` may apply before their own configuration is asked. Configurations run in
    /// name order.
    pub fn after(&self, policy: &AcceptedPolicy) -> impl Iterator<Item = &'a AcceptedPolicy> {
        let is_here = self.own.iter().any(|own| own.name() == policy.name());
        self.own.iter().copied().filter(move |other| is_here && other.name() > policy.name())
    }

    /// The policies to warn, and the warning, if a webhook that hangs could cost one pod the whole request. The API
    /// server waits out each configuration in turn, and all again when another webhook changes the pod. A fail-closed
    /// policy does not count, since it refuses its pods anyway.
    pub fn long_timeouts(&self) -> Option<(Vec<&'a AcceptedPolicy>, String)> {
        let mut longest_first = Vec::from_iter(self.own.iter().copied().filter(|policy| policy.is_fail_open()));
        longest_first.sort_by_key(|policy| -timeout_of(policy));
        let mut together = Vec::<&AcceptedPolicy>::new();
        for policy in longest_first {
            let mut others = together.iter().flat_map(|other| other.pod_rules());
            if !others.any(|other| policy.pod_rules().any(|rule| rule.excludes(&other))) {
                together.push(policy);
            }
        }
        let seconds = self.shared_timeout + together.iter().copied().map(timeout_of).sum::<i32>();
        let message = format!(
            "the timeouts that one pod can meet in namespace {} add up to {seconds} s, and to twice that beside another \
             injector, so it could be refused if the webhook hung; lower spec.webhook.timeoutSeconds, or let \
             dedicated and suspended policies share a configuration again",
            self.namespace
        );
        (2 * seconds >= REQUEST_SECONDS).then_some((together, message))
    }
}

fn timeout_of(policy: &AcceptedPolicy) -> i32 {
    policy.settings().webhook.timeout_seconds
}
