//! Which policies reach which namespace and which pod.

mod candidate;
mod fragment;
mod index;
mod matching;
mod relabelled;
mod shared;
mod standing;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use self::index::Index;
use super::AcceptedPolicy;
use crate::api::poddefaults::SYSTEM_NAMESPACES;
use crate::inventory::{Lease, Namespace};
use crate::merge::{Tier, glob};

pub use candidate::{Candidate, Pin};
pub use fragment::{ANYTHING, container_fits};
pub use matching::{Mismatch, Selection};
pub use shared::{SharedScope, team_namespaces};

/// What the operator's own settings add to every policy's scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installation {
    /// The operator's.
    pub namespace: String,
    pub exclude_namespaces: Vec<String>,
    pub has_team_policies: bool,
}

impl Default for Installation {
    fn default() -> Self {
        Self { namespace: "podtailor-system".into(), exclude_namespaces: Vec::new(), has_team_policies: true }
    }
}

impl Installation {
    /// As the operator's Lease gives it. Of several, the one that was renewed last counts.
    pub fn among(leases: impl Iterator<Item = Lease>) -> Self {
        let of =
            |Lease { namespace, exclude_namespaces, .. }| Self { namespace, exclude_namespaces, ..Self::default() };
        leases.max_by_key(|lease| lease.renewed).map(of).unwrap_or_default()
    }

    /// The namespaces that no policy reaches.
    pub fn out_of_reach(&self) -> impl Iterator<Item = &str> {
        let configured = [&self.namespace].into_iter().chain(&self.exclude_namespaces).map(String::as_str);
        configured.chain(SYSTEM_NAMESPACES)
    }

    /// False for a team policy whose status was written under other settings.
    pub fn allows(&self, policy: &AcceptedPolicy) -> bool {
        policy.team().is_none_or(|team| super::teams::obstacle(self, team, 0).is_none())
    }

    /// Why the policy does not reach the namespace.
    pub fn mismatch(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> Option<Mismatch> {
        let spec = policy.spec();
        if self.out_of_reach().any(|name| name == namespace.name) {
            Some(Mismatch::ExcludedNamespace)
        } else if policy.namespaces().is_some_and(|names| names.iter().all(|name| *name != namespace.name)) {
            Some(Mismatch::NotInNamespaces)
        } else {
            let selector = spec.namespace_selector.as_ref().filter(|selector| !selector.matches(namespace))?;
            selector.first_failing(namespace).map(Mismatch::NamespaceSelector)
        }
    }

    /// By either version, while it is staged.
    pub fn reaches(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> bool {
        policy.versions().any(|version| self.mismatch(version, namespace).is_none())
    }

    /// Whether the namespace gets the policy's PodTemplate.
    pub fn publishes(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> bool {
        let spec = policy.spec();
        let has_nothing_to_publish = spec.template.is_empty()
            && spec.r#override.is_empty()
            && !(spec.remove.is_empty() && spec.images.is_empty());
        let fits =
            |fragment: &Value| fragment::only_namespace(fragment).map(|pattern| glob::fits(pattern, &namespace.name));
        let is_ruled_out =
            spec.r#match.as_ref().is_some_and(|all| all.iter().all(|fragment| fits(fragment) == Some(false)))
                || spec.exclude.iter().any(|fragment| fits(fragment) == Some(true));
        spec.pod_template.enabled && !has_nothing_to_publish && !is_ruled_out && self.reaches(policy, namespace)
    }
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
    by_pod_template: OnceLock<HashMap<String, Vec<usize>>>,
}

impl PolicySet {
    /// Of two policies with one name, the later stands.
    pub fn new(policies: impl IntoIterator<Item = impl Into<Arc<AcceptedPolicy>>>, installation: Installation) -> Self {
        let by_name = policies.into_iter().map(Into::into).map(|policy| (policy.name().to_owned(), policy));
        let mut policies: Vec<_> = by_name.collect::<HashMap<_, _>>().into_values().collect();
        policies.sort_by(|one, other| one.precedence().cmp(&other.precedence()));
        let ranks = policies.iter().enumerate().map(|(rank, policy)| (policy.name().to_owned(), rank)).collect();
        let fail_open = policies.iter().filter(|policy| policy.is_fail_open()).count();
        Self {
            installation,
            fail_open,
            shared_scope: OnceLock::new(),
            by_pod_template: OnceLock::new(),
            index: Index::new(&policies),
            ranks,
            policies,
        }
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
        let can_share = self.fail_open > 1 && spec.webhook.dedicated != Some(true) && !spec.suspend;
        policy.is_fail_open() && (can_share || policy.tier() == Tier::Team)
    }

    pub fn shared(&self) -> impl Iterator<Item = &AcceptedPolicy> {
        self.policies.iter().map(Arc::as_ref).filter(|policy| self.is_shared(policy))
    }

    /// Whether the shared configuration sends that namespace's pods.
    pub fn shared_scope_holds(&self, namespace: &Namespace) -> bool {
        let of_cluster =
            self.shared().filter(|policy| policy.tier() == Tier::Cluster).flat_map(AcceptedPolicy::versions);
        let scope = self
            .shared_scope
            .get_or_init(|| SharedScope::of_namespaces(of_cluster, team_namespaces(self.shared()).as_ref()));
        let has_teams = self.ranks_for(&namespace.name).any(|rank| self.policies[rank].team().is_some());
        (has_teams || scope.holds(namespace)) && self.installation.out_of_reach().all(|name| name != namespace.name)
    }

    /// The settled versions of those whose PodTemplate has that name, the strongest first.
    pub fn sharing(&self, pod_template: &str) -> impl Iterator<Item = &AcceptedPolicy> {
        let by_name = self.by_pod_template.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for (rank, policy) in self.policies.iter().enumerate().filter_map(|(rank, it)| Some((rank, it.settled()?)))
            {
                by_name.entry(policy.pod_template_name().to_owned()).or_default().push(rank);
            }
            by_name
        });
        let ranks = by_name.get(pod_template).into_iter().flatten();
        let mut versions = Vec::from_iter(ranks.filter_map(|rank| self.policies[*rank].settled()));
        versions.sort_by_key(|version| version.precedence());
        versions.into_iter()
    }

    /// Those of a namespace's own policies, then of the cluster's.
    fn ranks_for(&self, namespace: &str) -> impl Iterator<Item = usize> + use<> {
        let before = |team: &str, or_in_it: bool| {
            self.policies.partition_point(|it| it.team().is_some_and(|own| own < team || or_in_it && own == team))
        };
        let of_cluster = self.policies.partition_point(|policy| policy.tier() == Tier::Team)..self.policies.len();
        (before(namespace, false)..before(namespace, true)).chain(of_cluster)
    }

    /// All but the policies of other namespaces' teams.
    pub fn known_in(&self, namespace: &str) -> impl Iterator<Item = &AcceptedPolicy> {
        self.ranks_for(namespace).map(|rank| &*self.policies[rank])
    }

    /// The policies that reach a namespace, whatever pods they select.
    pub fn reaching(&self, namespace: &Namespace) -> impl Iterator<Item = &AcceptedPolicy> {
        self.known_in(&namespace.name).filter(move |policy| self.installation.reaches(policy, namespace))
    }

    /// Each with the only namespace whose pods it judges.
    pub fn content_rules(&self) -> BTreeMap<u64, Option<&str>> {
        self.policies
            .iter()
            .flat_map(|policy| policy.versions())
            .filter_map(|policy| Some((policy.content_rule()?, policy.team())))
            .collect()
    }

    /// Those of [`Self::content_rules`] that a pod meets as it stands, for its slim record.
    pub fn content_rules_met(&self, pod: &Value, namespace: &str) -> Arc<[u64]> {
        let pod = Candidate::existing_pod(pod);
        let met = self
            .known_in(namespace)
            .flat_map(AcceptedPolicy::versions)
            .filter_map(|it| it.content_rule().filter(|_| pod.fits_as_it_stands(it, namespace)));
        BTreeSet::from_iter(met).into_iter().collect()
    }
}
