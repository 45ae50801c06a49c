//! Which policies reach which namespace and which pod.

mod candidate;
mod fragment;
mod index;
mod matching;
mod relabelled;
mod shared;
mod standing;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use self::index::Index;
use super::{AcceptedPolicy, teams};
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
        policy.team().is_none_or(|team| teams::out_of_reach(self, team).is_none())
    }

    /// Why the policy does not reach the namespace.
    pub fn mismatch(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> Option<Mismatch> {
        let settings = policy.settings();
        if self.out_of_reach().any(|name| name == namespace.name) {
            Some(Mismatch::ExcludedNamespace)
        } else if policy.namespaces().is_some_and(|names| names.iter().all(|name| *name != namespace.name)) {
            Some(Mismatch::NotInNamespaces)
        } else {
            let selector = settings.namespace_selector.as_ref().filter(|selector| !selector.matches(namespace))?;
            selector.first_failing(namespace).map(Mismatch::NamespaceSelector)
        }
    }

    /// By either version, while it is staged.
    pub fn reaches(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> bool {
        policy.versions().any(|version| self.mismatch(version, namespace).is_none())
    }

    /// Whether the namespace gets the policy's PodTemplate.
    pub fn publishes(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> bool {
        if !policy.settings().pod_template.enabled || !self.reaches(policy, namespace) {
            return false;
        }
        let rules = policy.rules();
        let fits =
            |fragment: &Value| fragment::only_namespace(fragment).map(|pattern| glob::fits(pattern, &namespace.name));
        let is_ruled_out =
            rules.r#match.as_ref().is_some_and(|all| all.iter().all(|fragment| fits(fragment) == Some(false)))
                || rules.exclude.iter().any(|fragment| fits(fragment) == Some(true));
        !rules.only_edits && !is_ruled_out
    }
}

/// The policies in force. A policy's rank is its place in [`Self::all`].
#[derive(Debug)]
pub struct PolicySet {
    /// By namespace, and within each the strongest first.
    teams: Vec<Arc<AcceptedPolicy>>,
    cluster: Arc<ClusterPolicies>,
    /// How many have a webhook and fail open.
    fail_open: usize,
    shared_scope: OnceLock<SharedScope>,
    by_pod_template: OnceLock<HashMap<String, Vec<usize>>>,
}

/// What every [copy of a set for one namespace](PolicySet::unpacked_for) shares.
#[derive(Debug)]
struct ClusterPolicies {
    installation: Installation,
    /// The strongest first.
    policies: Vec<Arc<AcceptedPolicy>>,
    positions: HashMap<String, usize>,
    index: Index,
}

impl PolicySet {
    /// Of two policies with one name, the later stands.
    pub fn new(policies: impl IntoIterator<Item = impl Into<Arc<AcceptedPolicy>>>, installation: Installation) -> Self {
        let by_name = policies.into_iter().map(Into::into).map(|policy| (policy.name().to_owned(), policy));
        let mut teams: Vec<_> = by_name.collect::<HashMap<_, _>>().into_values().collect();
        teams.sort_by(|one, other| one.precedence().cmp(&other.precedence()));
        let fail_open = teams.iter().filter(|policy| policy.is_fail_open()).count();
        let policies = teams.split_off(teams.partition_point(|policy| policy.tier() == Tier::Team));
        let positions = policies.iter().enumerate().map(|(at, policy)| (policy.name().to_owned(), at)).collect();
        let cluster = Arc::new(ClusterPolicies { installation, index: Index::new(&policies), positions, policies });
        Self { teams, cluster, fail_open, shared_scope: OnceLock::new(), by_pod_template: OnceLock::new() }
    }

    /// The set to judge one namespace's pods with. That namespace's policies are clones, so that whatever is parsed of
    /// [packed](AcceptedPolicy::packed) ones is freed with it. It may lack other namespaces' policies.
    pub fn unpacked_for(self: &Arc<Self>, namespace: &str) -> Arc<Self> {
        self.with_team(self.of_team(namespace).cloned().collect())
    }

    /// The same, with these policies of one namespace in place of the set's.
    pub fn with_team(self: &Arc<Self>, mut team: Vec<AcceptedPolicy>) -> Arc<Self> {
        if team.is_empty() && self.teams.is_empty() {
            return self.clone();
        }
        team.sort_by(|one, other| one.precedence().cmp(&other.precedence()));
        Arc::new(Self {
            teams: team.into_iter().map(Arc::new).collect(),
            cluster: self.cluster.clone(),
            fail_open: self.fail_open,
            shared_scope: OnceLock::new(),
            by_pod_template: OnceLock::new(),
        })
    }

    pub fn installation(&self) -> &Installation {
        &self.cluster.installation
    }

    /// The strongest first.
    pub fn all(&self) -> impl Iterator<Item = &Arc<AcceptedPolicy>> {
        self.teams.iter().chain(&self.cluster.policies)
    }

    pub fn get(&self, name: &str) -> Option<&AcceptedPolicy> {
        self.rank_of(name).map(|rank| self.at(rank))
    }

    /// A namespace's own policies, the strongest first.
    pub fn of_team(&self, namespace: &str) -> impl Iterator<Item = &AcceptedPolicy> + use<'_> {
        self.team_ranks(namespace).map(|rank| self.at(rank))
    }

    fn at(&self, rank: usize) -> &AcceptedPolicy {
        self.teams.get(rank).unwrap_or_else(|| &self.cluster.policies[rank - self.teams.len()])
    }

    fn rank_of(&self, name: &str) -> Option<usize> {
        match name.split_once('/') {
            Some((team, _)) => self.team_ranks(team).find(|rank| self.at(*rank).name() == name),
            None => self.cluster.positions.get(name).map(|position| self.teams.len() + position),
        }
    }

    fn team_ranks(&self, namespace: &str) -> Range<usize> {
        let start = self.teams.partition_point(|policy| policy.team() < Some(namespace));
        start..self.teams.partition_point(|policy| policy.team() <= Some(namespace))
    }

    /// Whether the policy belongs in the shared webhook configuration.
    pub fn is_shared(&self, policy: &AcceptedPolicy) -> bool {
        let settings = policy.settings();
        let can_share = self.fail_open > 1 && settings.webhook.dedicated != Some(true) && !settings.suspend;
        policy.is_fail_open() && (can_share || policy.tier() == Tier::Team)
    }

    pub fn shared(&self) -> impl Iterator<Item = &AcceptedPolicy> {
        self.all().map(Arc::as_ref).filter(|policy| self.is_shared(policy))
    }

    /// Whether the shared configuration sends that namespace's pods.
    pub fn shared_scope_holds(&self, namespace: &Namespace) -> bool {
        let of_cluster =
            self.shared().filter(|policy| policy.tier() == Tier::Cluster).flat_map(AcceptedPolicy::versions);
        let scope = self
            .shared_scope
            .get_or_init(|| SharedScope::of_namespaces(of_cluster, team_namespaces(self.shared()).as_ref()));
        let has_teams = !self.team_ranks(&namespace.name).is_empty();
        (has_teams || scope.holds(namespace)) && self.installation().out_of_reach().all(|name| name != namespace.name)
    }

    /// The settled versions of those whose PodTemplate has that name, the strongest first.
    pub fn sharing(&self, pod_template: &str) -> impl Iterator<Item = &AcceptedPolicy> {
        let by_name = self.by_pod_template.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for (rank, policy) in self.all().enumerate().filter_map(|(rank, it)| Some((rank, it.settled()?))) {
                by_name.entry(policy.pod_template_name().to_owned()).or_default().push(rank);
            }
            by_name
        });
        let ranks = by_name.get(pod_template).into_iter().flatten();
        let mut versions = Vec::from_iter(ranks.filter_map(|rank| self.at(*rank).settled()));
        versions.sort_by_key(|version| version.precedence());
        versions.into_iter()
    }

    /// Those of a namespace's own policies, then of the cluster's.
    fn ranks_for(&self, namespace: &str) -> impl Iterator<Item = usize> + use<> {
        self.team_ranks(namespace).chain(self.teams.len()..self.teams.len() + self.cluster.policies.len())
    }

    /// All but the policies of other namespaces' teams.
    pub fn known_in(&self, namespace: &str) -> impl Iterator<Item = &AcceptedPolicy> {
        self.ranks_for(namespace).map(|rank| self.at(rank))
    }

    /// The policies that reach a namespace, whatever pods they select.
    pub fn reaching(&self, namespace: &Namespace) -> impl Iterator<Item = &AcceptedPolicy> {
        self.known_in(&namespace.name).filter(move |policy| self.installation().reaches(policy, namespace))
    }

    /// Each with the only namespace whose pods it judges.
    pub fn content_rules(&self) -> BTreeMap<u64, Option<&str>> {
        self.all()
            .flat_map(|policy| policy.versions())
            .filter_map(|policy| Some((policy.content_rule()?, policy.team())))
            .collect()
    }

    /// Those of [`Self::content_rules`] that a pod meets as it stands, for its slim record.
    pub fn content_rules_met(&self, pod: &Value, namespace: &str) -> Arc<[u64]> {
        let can_ask_teams = teams::check_matching(self.of_team(namespace), pod).is_ok();
        let pod = Candidate::existing_pod(pod);
        let mut met = BTreeSet::new();
        for version in self.known_in(namespace).flat_map(AcceptedPolicy::versions) {
            let Some(rule) = version.content_rule() else { continue };
            let fits = match version.tier() {
                Tier::Cluster => pod.fits_as_it_stands(version, namespace),
                // A clone, so that a packed policy stays so.
                Tier::Team => can_ask_teams && pod.fits_as_it_stands(&version.clone(), namespace),
            };
            met.extend(fits.then_some(rule));
        }
        met.into_iter().collect()
    }
}
