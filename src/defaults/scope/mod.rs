//! Which policies reach which namespace and which pod.

mod candidate;
mod fragment;
mod index;
mod relabelled;
mod shared;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use self::index::Index;
use self::relabelled::Relabelled;
use super::AcceptedPolicy;
use super::applied::Standing;
use crate::api::poddefaults::SYSTEM_NAMESPACES;
use crate::api::selector::Requirement;
use crate::inventory::{Lease, Namespace, Pod};
use crate::merge::{Tier, glob};

pub use candidate::Candidate;
pub use fragment::{ANYTHING, container_fits};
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

    pub fn reaches(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> bool {
        self.mismatch(policy, namespace).is_none()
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
    /// For each fragment of `match`, the first path that does not fit.
    Match(Vec<String>),
    /// By that fragment of `exclude`.
    Excluded(usize),
    /// A cluster policy's selector holds only by what a team policy did to the labels.
    TeamLabels,
    /// It fits now, and its record says that it did not as it was sent.
    PassedOver,
}

/// The policies whose selectors hold for a pod, the strongest first.
#[derive(Default)]
pub struct Selection<'a> {
    pub matching: Vec<&'a AcceptedPolicy>,
    /// Those that its content keeps out.
    pub passed_over: Vec<&'a AcceptedPolicy>,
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
        let of_cluster = self.shared().filter(|policy| policy.tier() == Tier::Cluster);
        let scope = self
            .shared_scope
            .get_or_init(|| SharedScope::of_namespaces(of_cluster, team_namespaces(self.shared()).as_ref()));
        let has_teams = self.ranks_for(&namespace.name).any(|rank| self.policies[rank].team().is_some());
        (has_teams || scope.holds(namespace)) && self.installation.out_of_reach().all(|name| name != namespace.name)
    }

    /// Those whose PodTemplate has that name, the strongest first.
    pub fn sharing(&self, pod_template: &str) -> impl Iterator<Item = &AcceptedPolicy> {
        let by_name = self.by_pod_template.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for (rank, policy) in self.policies.iter().enumerate() {
                by_name.entry(policy.pod_template_name().to_owned()).or_default().push(rank);
            }
            by_name
        });
        by_name.get(pod_template).into_iter().flatten().map(|rank| &*self.policies[*rank])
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

    /// The policies that a pod gets, the strongest first.
    pub fn matching(&self, namespace: &Namespace, pod: &Candidate<'_>) -> Vec<&AcceptedPolicy> {
        self.select(namespace, pod).matching
    }

    pub fn select(&self, namespace: &Namespace, pod: &Candidate<'_>) -> Selection<'_> {
        let mut selection = Selection::default();
        for (rank, fits) in self.settle(namespace, pod).0 {
            if fits { &mut selection.matching } else { &mut selection.passed_over }.push(&self.policies[rank]);
        }
        selection
    }

    /// Each with the only namespace whose pods it judges.
    pub fn content_rules(&self) -> BTreeMap<u64, Option<&str>> {
        self.policies.iter().filter_map(|policy| Some((policy.content_rule()?, policy.team()))).collect()
    }

    /// Those of [`Self::content_rules`] that a pod meets as it stands, for its slim record.
    pub fn content_rules_met(&self, pod: &Value, namespace: &str) -> Box<[u64]> {
        let pod = Candidate::existing_pod(pod);
        let met = self
            .known_in(namespace)
            .filter_map(|it| it.content_rule().filter(|_| pod.fits_as_it_stands(it, namespace)));
        BTreeSet::from_iter(met).into_iter().collect()
    }

    /// Every policy, the strongest first, with what keeps it from the pod.
    pub fn mismatches(&self, namespace: &Namespace, pod: &Candidate<'_>) -> Vec<(&AcceptedPolicy, Option<Mismatch>)> {
        let (matched, labels) = self.settle(namespace, pod);
        let failing = |policy: &AcceptedPolicy| policy.spec().selector.as_ref()?.first_failing(&labels);
        let mismatch = |policy| {
            let by_labels = || failing(policy).map_or(Mismatch::TeamLabels, Mismatch::Selector);
            Some(self.bar(policy, namespace, pod).unwrap_or_else(by_labels))
        };
        let ranked = self.ranks_for(&namespace.name).map(|rank| (rank, &*self.policies[rank]));
        let judged = ranked.map(|(rank, policy)| match matched.get(&rank) {
            Some(fits) => (policy, (!fits).then(|| pod.misfit(policy, &namespace.name))),
            None => (policy, mismatch(policy)),
        });
        judged.collect()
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

    /// Matches again with the labels that policies give, until no more match. One that matched stays matched. Gives the rank
    /// of each whose selectors hold, and whether the pod's content fits it.
    fn settle<'a>(
        &'a self,
        namespace: &'a Namespace,
        pod: &'a Candidate<'a>,
    ) -> (BTreeMap<usize, bool>, Relabelled<'a>) {
        let may_match = |rank: &usize| self.bar(&self.policies[*rank], namespace, pod).is_none();
        let judged = |rank: usize| (rank, pod.fits(&self.policies[rank], &namespace.name));
        let mut selected: BTreeMap<usize, bool> = self.matched_before(pod).filter(may_match).map(judged).collect();
        let given_by_the_team =
            Vec::from_iter(self.recorded(pod).map(|rank| &*self.policies[rank]).filter(|it| it.team().is_some()));
        // Its labels are on the pod by now, and cannot be told from the pod's own.
        let is_steered = |policy: &AcceptedPolicy| {
            let by_the_team = |key: &str| given_by_the_team.iter().any(|it| relabelled::may_have_decided(it, key, pod));
            !given_by_the_team.is_empty()
                && policy.tier() == Tier::Cluster
                && !(pod.is_new && policy.forbids_opting_out())
                && policy.pod_rules().any(|rule| by_the_team(&rule.key))
        };
        let has_team = self.known_in(&namespace.name).next().is_some_and(|policy| policy.tier() == Tier::Team);
        let mut labels = Relabelled::by([].into_iter(), namespace, pod);
        // The cluster's policies settle among themselves, so that no team's label steers them.
        for tier in [Tier::Cluster].into_iter().chain(has_team.then_some(Tier::Team)) {
            loop {
                let selects = |rank: &usize| {
                    let policy = &self.policies[*rank];
                    policy.tier() == tier
                        && policy.spec().selector.iter().all(|rule| rule.matches(&labels))
                        && !is_steered(policy)
                };
                let unseen = self.index.candidates(namespace, &labels).filter(|rank| !selected.contains_key(rank));
                let more = Vec::from_iter(unseen.filter(may_match).filter(selects).map(judged));
                selected.extend(more);
                let matched = selected.iter().filter(|(_, fits)| **fits).map(|(rank, _)| &*self.policies[*rank]);
                let relabelled = Relabelled::by(matched.filter(|policy| policy.tier() >= tier), namespace, pod);
                if labels.is_like(&relabelled) {
                    break;
                }
                labels = relabelled;
            }
        }
        (selected, labels)
    }

    fn recorded(&self, pod: &Candidate<'_>) -> impl Iterator<Item = usize> + use<> {
        // A set, since a record can name one policy any number of times.
        BTreeSet::from_iter(pod.record.policies().filter_map(|(name, _)| self.ranks.get(name).copied())).into_iter()
    }

    /// The policies on the pod's record that still count, whatever labels it has gained since they matched.
    fn matched_before(&self, pod: &Candidate<'_>) -> impl Iterator<Item = usize> {
        let recorded = Vec::from_iter(self.recorded(pod));
        let came_from_a_policy =
            |key: &str| recorded.iter().any(|rank| relabelled::may_have_decided(&self.policies[*rank], key, pod));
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
        self.installation.mismatch(policy, namespace).or_else(|| pod.exemption(policy))
    }
}
