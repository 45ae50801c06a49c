//! All policies in force, arranged so that those of one namespace are found at once.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::index::Index;
use super::shared_scope::{SharedScope, team_namespaces};
use super::{AcceptedPolicy, Installation};
use crate::api::PolicyName;
use crate::api::selector::HasLabels;
use crate::inventory::Namespace;
use crate::merge::Tier;
use crate::pod::FieldSet;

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
    fields_read: FieldSet,
    /// The positions of those that have copies.
    copying: Vec<usize>,
    /// Whether one of them has a `selector`.
    has_selector: bool,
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
        let fields_read = fields_read_by(policies.iter().map(Arc::as_ref));
        let copying = policies.iter().positions(|policy| policy.all_copies().next().is_some()).collect();
        let has_selector =
            policies.iter().flat_map(|policy| policy.versions()).any(|it| it.pod_rules().next().is_some());
        let cluster = Arc::new(ClusterPolicies {
            installation,
            has_selector,
            copying,
            index: Index::new(&policies),
            fields_read,
            positions,
            policies,
        });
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

    /// The fields that any policy's fragments or variables can read of a pod in this namespace.
    pub fn fields_read_in(&self, namespace: &str) -> FieldSet {
        self.cluster.fields_read | fields_read_by(self.of_team(namespace))
    }

    /// Whether a label that one policy gives can switch another on or off in this namespace.
    pub fn may_select_by_label(&self, namespace: &str) -> bool {
        self.cluster.has_selector || !self.team_ranks(namespace).is_empty()
    }

    pub fn at(&self, rank: usize) -> &AcceptedPolicy {
        self.teams.get(rank).unwrap_or_else(|| &self.cluster.policies[rank - self.teams.len()])
    }

    pub fn rank_of(&self, name: &str) -> Option<usize> {
        match PolicyName::parse(name).team {
            Some(team) => self.team_ranks(team).find(|rank| self.at(*rank).name() == name),
            None => self.cluster.positions.get(name).map(|position| self.teams.len() + position),
        }
    }

    /// The ranks of the policies that can match a pod with these labels.
    pub fn candidates(&self, namespace: &Namespace, labels: &dyn HasLabels) -> impl Iterator<Item = usize> {
        let of_cluster = self.cluster.index.candidates(namespace, labels).map(|position| self.teams.len() + position);
        self.team_ranks(&namespace.name).chain(of_cluster)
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
    pub fn ranks_for(&self, namespace: &str) -> impl Iterator<Item = usize> + use<> {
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

    /// The policies that have copies, the strongest first.
    pub fn copying(&self) -> impl Iterator<Item = &AcceptedPolicy> {
        self.cluster.copying.iter().map(|position| &*self.cluster.policies[*position])
    }

    /// Each with the only namespace whose pods it judges.
    pub fn content_rules(&self) -> BTreeMap<u64, Option<&str>> {
        self.all()
            .flat_map(|policy| policy.versions())
            .filter_map(|policy| Some((policy.content_rule()?, policy.team())))
            .collect()
    }
}

fn fields_read_by<'a>(policies: impl Iterator<Item = &'a AcceptedPolicy>) -> FieldSet {
    policies.flat_map(AcceptedPolicy::versions).map(AcceptedPolicy::fields_read).collect()
}
