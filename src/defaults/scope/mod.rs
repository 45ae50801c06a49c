//! Which policies reach which namespace and which pod.

mod candidate;
mod index;
mod shared;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use self::index::Index;
use super::AcceptedPolicy;
use super::applied::Standing;
use crate::api::poddefaults::SYSTEM_NAMESPACES;
use crate::api::selector::{Labels, Requirement};
use crate::inventory::{Lease, Namespace, Pod};

pub use candidate::Candidate;
pub use shared::SharedScope;

/// What the operator's own settings add to every policy's scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installation {
    /// The operator's.
    pub namespace: String,
    pub exclude_namespaces: Vec<String>,
}

impl Default for Installation {
    fn default() -> Self {
        Self { namespace: "podtailor-system".into(), exclude_namespaces: Vec::new() }
    }
}

impl Installation {
    /// As the operator's Lease gives it. Of several, the one that was renewed last counts.
    pub fn among(leases: impl Iterator<Item = Lease>) -> Self {
        let of = |Lease { namespace, exclude_namespaces, .. }| Self { namespace, exclude_namespaces };
        leases.max_by_key(|lease| lease.renewed).map(of).unwrap_or_default()
    }

    /// The namespaces that no policy reaches.
    pub fn out_of_reach(&self) -> impl Iterator<Item = &str> {
        let configured = [&self.namespace].into_iter().chain(&self.exclude_namespaces).map(String::as_str);
        configured.chain(SYSTEM_NAMESPACES)
    }

    /// Why the policy does not reach the namespace. This alone decides where its PodTemplate goes.
    pub fn mismatch(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> Option<Mismatch> {
        let spec = policy.spec();
        if self.out_of_reach().any(|name| name == namespace.name) {
            Some(Mismatch::ExcludedNamespace)
        } else if spec.namespaces.as_ref().is_some_and(|names| names.iter().all(|name| *name != namespace.name)) {
            Some(Mismatch::NotInNamespaces)
        } else {
            let selector = spec.namespace_selector.as_ref().filter(|selector| !selector.matches(namespace))?;
            selector.first_failing(namespace).map(Mismatch::NamespaceSelector)
        }
    }

    pub fn reaches(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> bool {
        self.mismatch(policy, namespace).is_none()
    }
}

/// The first rule that keeps a policy from a pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// `webhook.enabled` is false.
    Disabled,
    /// The system's, the operator's, or one in the chart's `excludeNamespaces`.
    ExcludedNamespace,
    NotInNamespaces,
    NamespaceSelector(Requirement),
    Mirror,
    /// By the label `podtailor.dev/skip`.
    SkipsAll,
    /// By the annotation `podtailor.dev/skip-policies`.
    SkipsThis,
    Selector(Requirement),
}

/// The policies in force.
#[derive(Debug)]
pub struct PolicySet {
    installation: Installation,
    /// The strongest first. A policy's place here is its rank.
    policies: Vec<Arc<AcceptedPolicy>>,
    ranks: HashMap<String, usize>,
    index: Index,
    /// How many have a webhook and fail open.
    fail_open: usize,
    shared_scope: OnceLock<SharedScope>,
}

impl PolicySet {
    /// Of two policies with one name, the later stands.
    pub fn new(policies: impl IntoIterator<Item = impl Into<Arc<AcceptedPolicy>>>, installation: Installation) -> Self {
        let by_name = policies.into_iter().map(Into::into).map(|policy| (policy.name().to_owned(), policy));
        let mut policies: Vec<_> = by_name.collect::<HashMap<_, _>>().into_values().collect();
        policies.sort_by(|one, other| one.precedence().cmp(&other.precedence()));
        let ranks = policies.iter().enumerate().map(|(rank, policy)| (policy.name().to_owned(), rank)).collect();
        let fail_open = policies.iter().filter(|policy| policy.is_fail_open()).count();
        Self { installation, fail_open, shared_scope: OnceLock::new(), index: Index::new(&policies), ranks, policies }
    }

    pub fn installation(&self) -> &Installation {
        &self.installation
    }

    /// The strongest first.
    pub fn all(&self) -> &[Arc<AcceptedPolicy>] {
        &self.policies
    }

    pub fn get(&self, name: &str) -> Option<&AcceptedPolicy> {
        self.ranks.get(name).map(|rank| &*self.policies[*rank])
    }

    /// Whether the policy belongs in the shared webhook configuration.
    pub fn is_shared(&self, policy: &AcceptedPolicy) -> bool {
        let spec = policy.spec();
        policy.is_fail_open() && self.fail_open > 1 && spec.webhook.dedicated != Some(true) && !spec.suspend
    }

    pub fn shared(&self) -> impl Iterator<Item = &AcceptedPolicy> {
        self.policies.iter().map(Arc::as_ref).filter(|policy| self.is_shared(policy))
    }

    /// Whether the shared configuration sends that namespace's pods.
    pub fn shared_scope_holds(&self, namespace: &Namespace) -> bool {
        let scope = self.shared_scope.get_or_init(|| SharedScope::of_namespaces(self.shared()));
        scope.holds(namespace) && self.installation.out_of_reach().all(|name| name != namespace.name)
    }

    /// The policies that reach a namespace, whatever pods they select.
    pub fn reaching(&self, namespace: &Namespace) -> impl Iterator<Item = &AcceptedPolicy> {
        self.policies.iter().map(Arc::as_ref).filter(move |policy| self.installation.reaches(policy, namespace))
    }

    /// The policies that a pod gets, the strongest first.
    pub fn matching(&self, namespace: &Namespace, pod: &Candidate<'_>) -> Vec<&AcceptedPolicy> {
        self.settle(namespace, pod).0.into_iter().map(|rank| &*self.policies[rank]).collect()
    }

    /// Every policy, the strongest first, with what keeps it from the pod.
    pub fn mismatches(&self, namespace: &Namespace, pod: &Candidate<'_>) -> Vec<(&AcceptedPolicy, Option<Mismatch>)> {
        let (matched, labels) = self.settle(namespace, pod);
        let failing = |policy: &AcceptedPolicy| policy.spec().selector.as_ref()?.first_failing(&labels);
        let mismatch = |policy| self.bar(policy, namespace, pod).or_else(|| failing(policy).map(Mismatch::Selector));
        let ranked = self.policies.iter().map(Arc::as_ref).enumerate();
        ranked.map(|(rank, policy)| (policy, if matched.contains(&rank) { None } else { mismatch(policy) })).collect()
    }

    /// Each policy that an existing pod should have, and whether it has. None for a pod that has ended or is being
    /// deleted, which needs no restart.
    pub fn standings(&self, namespace: &Namespace, pod: &Pod) -> Vec<(&AcceptedPolicy, Standing)> {
        let candidate = Candidate::from(pod);
        let policies = if pod.is_active() { self.matching(namespace, &candidate) } else { Vec::new() };
        // Read once, since a record can name hundreds.
        let revisions: HashMap<_, _> = candidate.record.policies().rev().collect();
        policies
            .into_iter()
            .map(|policy| (policy, Standing::of(revisions.get(policy.name()).copied(), policy)))
            .collect()
    }

    /// The policies for which an existing pod needs a restart.
    pub fn outdated(&self, namespace: &Namespace, pod: &Pod) -> Vec<&AcceptedPolicy> {
        let standings = self.standings(namespace, pod).into_iter();
        standings.filter(|(_, standing)| *standing != Standing::Current).map(|(policy, _)| policy).collect()
    }

    /// Matches again with the labels that policies add, until no more match. One that matched stays matched.
    fn settle<'a>(&'a self, namespace: &Namespace, pod: &Candidate<'a>) -> (BTreeSet<usize>, WithAdded<'a>) {
        let may_match = |rank: &usize| self.bar(&self.policies[*rank], namespace, pod).is_none();
        let mut matched: BTreeSet<usize> = self.matched_before(pod).filter(may_match).collect();
        let mut labels = WithAdded { own: pod.labels, added: BTreeMap::new() };
        loop {
            let selects = |rank: &usize| self.policies[*rank].spec().selector.iter().all(|rule| rule.matches(&labels));
            matched.extend(self.index.candidates(namespace, &labels).filter(may_match).filter(selects));
            let weakest_first = matched.iter().rev().flat_map(|rank| added_labels(&self.policies[*rank]));
            let added = weakest_first.filter(|(key, _)| pod.labels.label(key).is_none()).collect();
            if labels.added == added {
                return (matched, labels);
            }
            labels.added = added;
        }
    }

    /// The policies on the pod's record that still count, whatever labels it has gained since they matched.
    fn matched_before(&self, pod: &Candidate<'_>) -> impl Iterator<Item = usize> {
        // A set, since a record can name one policy any number of times.
        let recorded = BTreeSet::from_iter(pod.record.policies().filter_map(|(name, _)| self.ranks.get(name).copied()));
        let came_from_a_policy = |key: &str| {
            let mut added = recorded.iter().flat_map(|rank| added_labels(&self.policies[*rank]));
            added.any(|(added, value)| added == key && pod.labels.label(key) == Some(value))
        };
        let still_counts = |rank: &usize| {
            let policy = &self.policies[*rank];
            if pod.is_new {
                // Any other revision is a copy's: the pod that it was given to is not this one.
                return pod.record.was_given(policy);
            }
            // A selector can have changed since, so it is excused only the labels that policies gave.
            let mut rules = policy.spec().selector.iter().flat_map(|selector| selector.requirements());
            rules.all(|rule| rule.holds(pod.labels) || came_from_a_policy(&rule.key))
        };
        Vec::from_iter(recorded.iter().copied().filter(still_counts)).into_iter()
    }

    /// The rules that no added label can change.
    fn bar(&self, policy: &AcceptedPolicy, namespace: &Namespace, pod: &Candidate<'_>) -> Option<Mismatch> {
        if !policy.spec().webhook.enabled {
            return Some(Mismatch::Disabled);
        }
        self.installation.mismatch(policy, namespace).or_else(|| pod.exemption(policy.name()))
    }
}

fn added_labels(policy: &AcceptedPolicy) -> impl Iterator<Item = (&str, &str)> {
    policy.spec().template.metadata.labels.iter().map(|(key, value)| (key.as_str(), value.as_str()))
}

/// A pod's labels, and those that it would get.
struct WithAdded<'a> {
    own: &'a dyn Labels,
    added: BTreeMap<&'a str, &'a str>,
}

impl Labels for WithAdded<'_> {
    fn label(&self, key: &str) -> Option<&str> {
        self.own.label(key).or_else(|| self.added.get(key).copied())
    }
}
