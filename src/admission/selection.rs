//! Which of the policies in force a pod gets, and why it does not get the others.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::Candidate;
use super::labels::{Relabelled, may_have_decided};
use super::team_work::{self, TooCostly};
use crate::api::selector::Requirement;
use crate::api::tailoring::Variable;
use crate::inventory::{AccountLookup, Namespace};
use crate::merge::Tier;
use crate::pod::JsonSize;
use crate::pod::defaults::with_server_defaults;
use crate::policy::fragment::Misfit;
use crate::policy::{AcceptedPolicy, OutOfScope, PolicySet};

/// The first rule that keeps a policy from a pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// `webhook.enabled` is false.
    Disabled,
    OutOfScope(OutOfScope),
    Mirror,
    /// By the label `podtailor.dev/skip`.
    SkipsAll,
    /// By the annotation `podtailor.dev/skip-policies`.
    SkipsThis,
    Selector(Requirement),
    /// For each fragment of `match`, the first place that does not fit.
    Match(Vec<Misfit>),
    /// By that fragment of `exclude`.
    Excluded(usize),
    /// A variable with `matches`, and the value that it has.
    Condition(Variable, Option<String>),
    /// A cluster policy's selector holds only by what a team policy did to the labels.
    TeamLabels,
    /// It fits now, and its record says that it did not as it was sent.
    PassedOver,
    /// The policy is staged, and has no settled spec.
    OutsideShare,
    /// It is a team's, and the namespace's policies together would take too much for this pod.
    TooCostly(TooCostly),
}

/// The policies whose selectors hold for a pod, the strongest first. Each is the version that the pod gets.
#[derive(Default, PartialEq)]
pub struct Selection<'a> {
    pub matching: Vec<&'a AcceptedPolicy>,
    /// Those that its content keeps out.
    pub passed_over: Vec<&'a AcceptedPolicy>,
    /// The namespace's own, if they were left out as too costly. They were not even matched.
    pub too_costly: Vec<&'a AcceptedPolicy>,
}

/// By rank, each version whose selectors hold, and whether the pod's content fits it.
type Selected<'a> = BTreeMap<usize, (&'a AcceptedPolicy, bool)>;

/// A settled version can have another priority than the one that its rank is for.
fn strongest_first<'a>(selected: &Selected<'a>, fitting: bool) -> Vec<&'a AcceptedPolicy> {
    let mut versions = Vec::from_iter(selected.values().filter(|(_, fits)| *fits == fitting).map(|(it, _)| *it));
    versions.sort_by_key(|version| version.precedence());
    versions
}

impl PolicySet {
    /// The policies that a pod gets, the strongest first.
    pub fn matching(&self, namespace: &Namespace, pod: &Candidate<'_>) -> Vec<&AcceptedPolicy> {
        self.select(namespace, pod).matching
    }

    pub fn select(&self, namespace: &Namespace, pod: &Candidate<'_>) -> Selection<'_> {
        let (selected, _) = self.select_until_stable(namespace, pod);
        let too_costly = self.of_team(&namespace.name).filter_map(|policy| pod.version_of(policy, namespace));
        Selection {
            matching: strongest_first(&selected, true),
            passed_over: strongest_first(&selected, false),
            too_costly: too_costly.filter(|policy| pod.why_too_costly(policy).is_some()).collect(),
        }
    }

    /// Every policy but other teams', the strongest first, with what keeps it from the pod.
    pub fn mismatches(&self, namespace: &Namespace, pod: &Candidate<'_>) -> Vec<(&AcceptedPolicy, Option<Mismatch>)> {
        let (selected, labels) = self.select_until_stable(namespace, pod);
        let judged = self.ranks_for(&namespace.name).map(|rank| {
            if let Some((policy, fits)) = selected.get(&rank) {
                return (*policy, (!fits).then(|| pod.misfit(policy, namespace)));
            }
            let version = pod.version_of(self.at(rank), namespace);
            let policy = version.unwrap_or(self.at(rank));
            let failing = || policy.rules().selector.as_ref()?.first_failing(&labels).map(Mismatch::Selector);
            let last = if version.is_some() { Mismatch::TeamLabels } else { Mismatch::OutsideShare };
            (policy, self.bar(policy, namespace, pod).or_else(failing).or(Some(last)))
        });
        judged.collect()
    }

    /// Those of [`Self::content_rules`] that a pod meets as it stands, for its slim record.
    pub fn content_rules_met(&self, pod: Value, namespace: &str, accounts: AccountLookup<'_>) -> Arc<[u64]> {
        let can_ask_teams = team_work::check_matching(self.of_team(namespace), || JsonSize::of(&pod)).is_ok();
        let defaulted = &with_server_defaults(pod);
        let pod = Candidate::existing_pod(defaulted).with_content(&defaulted).with_accounts(accounts);
        // Its labels and annotations can change, and so are read whenever the record is.
        let by_name = Namespace::new(namespace, &Value::Null);
        let mut met = BTreeSet::new();
        for version in
            self.known_in(namespace).flat_map(AcceptedPolicy::versions).filter(|it| it.content_rule().is_some())
        {
            match version.tier() {
                Tier::Cluster => met.extend(pod.marks_for(version, &by_name)),
                // A clone, so that a packed policy stays so.
                Tier::Team if can_ask_teams => met.extend(pod.marks_for(&version.clone(), &by_name)),
                Tier::Team => {}
            }
        }
        met.into_iter().collect()
    }

    /// Matches again with the labels that policies give, until no more match. One that matched stays matched.
    fn select_until_stable<'s: 'p, 'p>(
        &'s self,
        namespace: &'p Namespace,
        pod: &'p Candidate<'p>,
    ) -> (Selected<'s>, Relabelled<'p>) {
        let version = |rank: usize| Some((rank, pod.version_of(self.at(rank), namespace)?));
        let may_match = |(_, policy): &(usize, &AcceptedPolicy)| self.bar(policy, namespace, pod).is_none();
        let judged = |(rank, policy): (usize, &'s AcceptedPolicy)| (rank, (policy, pod.fits(policy, namespace)));
        let recorded = Vec::from_iter(self.recorded(namespace, pod).filter_map(version));
        let mut selected: Selected<'s> =
            still_counting(&recorded, namespace, pod).into_iter().filter(may_match).map(judged).collect();
        // A team's labels are on the pod by now, and cannot be told from its own.
        let of_team = Vec::from_iter(recorded.iter().map(|(_, policy)| *policy).filter(|it| it.tier() == Tier::Team));
        let is_steered = |policy: &AcceptedPolicy| {
            !of_team.is_empty()
                && policy.tier() == Tier::Cluster
                && !(pod.is_new && policy.forbids_opting_out())
                && policy.pod_rules().any(|rule| of_team.iter().any(|it| may_have_decided(it, &rule.key, pod)))
        };
        let has_team = self.of_team(&namespace.name).next().is_some();
        let mut labels = Relabelled::by([].into_iter(), namespace, pod);
        // The cluster's policies are selected first and by themselves, so that no team's label steers them.
        for tier in [Tier::Cluster].into_iter().chain(has_team.then_some(Tier::Team)) {
            loop {
                let selects = |(_, policy): &(usize, &AcceptedPolicy)| {
                    policy.tier() == tier
                        && policy.rules().selector.iter().all(|it| it.matches(&labels))
                        && !is_steered(policy)
                };
                let unseen = self.candidates(namespace, &labels).filter(|rank| !selected.contains_key(rank));
                let more = Vec::from_iter(unseen.filter_map(version).filter(may_match).filter(selects).map(judged));
                selected.extend(more);
                if !self.may_select_by_label(&namespace.name) {
                    break;
                }
                let matched = strongest_first(&selected, true).into_iter();
                // A pod that exists has the labels of the policies that it was given, apart from those that were skipped.
                // While the cluster's policies are selected, only their labels count: `Team` is the lower tier.
                let matched =
                    matched.filter(|policy| policy.tier() >= tier && (pod.is_new || !pod.record.was_given(policy)));
                let relabelled = Relabelled::by(matched, namespace, pod);
                if labels.is_like(&relabelled) {
                    break;
                }
                labels = relabelled;
            }
        }
        (selected, labels)
    }

    /// The ranks of the policies that the pod's record names. Its author can write any record, so other namespaces'
    /// policies are passed over.
    fn recorded(&self, namespace: &Namespace, pod: &Candidate<'_>) -> impl Iterator<Item = usize> + use<> {
        let is_known = |rank: &usize| self.at(*rank).team().is_none_or(|team| team == namespace.name);
        // A set, since a record can name one policy any number of times.
        BTreeSet::from_iter(pod.record.policies().filter_map(|(name, _)| self.rank_of(name)).filter(is_known))
            .into_iter()
    }

    /// The rules that no added label can change.
    fn bar(&self, policy: &AcceptedPolicy, namespace: &Namespace, pod: &Candidate<'_>) -> Option<Mismatch> {
        if !policy.settings().webhook.enabled {
            return Some(Mismatch::Disabled);
        }
        self.installation().out_of_scope(policy, namespace).map(Mismatch::OutOfScope).or_else(|| pod.exemption(policy))
    }
}

/// Those of the policies on the pod's record that count, whatever labels it has gained since they matched.
fn still_counting<'a>(
    recorded: &[(usize, &'a AcceptedPolicy)],
    namespace: &Namespace,
    pod: &Candidate<'_>,
) -> Vec<(usize, &'a AcceptedPolicy)> {
    let as_given = LazyCell::new(|| Relabelled::by(recorded.iter().map(|(_, policy)| *policy), namespace, pod));
    let came_from_a_policy = move |key: &str| recorded.iter().any(|(_, policy)| may_have_decided(policy, key, pod));
    recorded
        .iter()
        .copied()
        .filter(move |(_, policy)| match pod.is_new {
            // Any other revision is a copy's: the pod that it was given to is not this one.
            true => pod.record.was_given(policy),
            // A selector can have changed since, so it is excused only the labels that policies gave.
            false => policy
                .pod_rules()
                .all(|rule| rule.holds(pod.labels) || came_from_a_policy(&rule.key) || rule.holds(&*as_given)),
        })
        .collect()
}
