//! A pod's labels as policies will leave them, which is what label selectors judge.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;

use super::Candidate;
use crate::api::selector::HasLabels;
use crate::inventory::Namespace;
use crate::merge::{Removal, Step, Tier};
use crate::pod::{entries, text};
use crate::policy::AcceptedPolicy;
use crate::policy::variables::{Filler, Slot, Sources, references};

pub struct Relabelled<'a> {
    pod: &'a Candidate<'a>,
    added: BTreeMap<&'a str, Cow<'a, str>>,
    removals: Vec<&'a Removal>,
    forced: BTreeMap<&'a str, Cow<'a, str>>,
}

impl<'a> Relabelled<'a> {
    /// `policies` has the strongest first.
    pub fn by(
        policies: impl DoubleEndedIterator<Item = &'a AcceptedPolicy>,
        namespace: &'a Namespace,
        pod: &'a Candidate<'a>,
    ) -> Self {
        let mut labels = Self { pod, added: BTreeMap::new(), removals: Vec::new(), forced: BTreeMap::new() };
        let (mut of_teams, mut removed_by_the_cluster) = (BTreeMap::new(), 0);
        for policy in policies.rev() {
            let rules = policy.rules();
            let given = |part: &'a Value, step: Step| {
                let labels = entries(&part["metadata"]["labels"]);
                labels.filter(move |(key, _)| !pod.is_label_skipped(policy, step, key)).filter_map(|(key, value)| {
                    let content = if rules.variables.is_empty() { None } else { pod.with_defaults() };
                    let sources = Some(Sources {
                        labels: Some(pod.labels),
                        accounts: pod.accounts,
                        ..Sources::new(namespace, content)
                    });
                    let value =
                        Filler { variables: &rules.variables, sources }.text(text(value), Slot::LabelValue).ok()?;
                    Some((key.as_str(), value))
                })
            };
            labels.added.extend(
                given(&rules.on_pods.template, Step::Template).filter(|(key, _)| pod.labels.label(key).is_none()),
            );
            labels.removals.extend(policy.effect().removals.iter().filter(|removal| removal.0[0].field == "metadata"));
            match policy.tier() {
                Tier::Cluster => {
                    labels.forced.extend(given(&rules.on_pods.overlay, Step::Override));
                    removed_by_the_cluster = labels.removals.len();
                }
                Tier::Team => of_teams.extend(given(&rules.on_pods.overlay, Step::Override)),
            }
        }
        of_teams.retain(|key, _| !labels.removals[..removed_by_the_cluster].iter().any(|it| it.takes_label(key)));
        of_teams.append(&mut labels.forced);
        Self { forced: of_teams, ..labels }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (&self.added, &self.removals, &self.forced) == (&other.added, &other.removals, &other.forced)
    }
}

impl HasLabels for Relabelled<'_> {
    fn label(&self, key: &str) -> Option<&str> {
        let own = self.pod.labels.label(key);
        if own.is_some() && self.pod.is_controlled {
            return own;
        }
        let filled = own.or_else(|| self.added.get(key).map(Cow::as_ref));
        let kept = if self.removals.iter().any(|removal| removal.takes_label(key)) { None } else { filled };
        self.forced.get(key).map(Cow::as_ref).or(kept)
    }
}

/// Whether an existing pod's label can be as it is because the pod was given the policy.
pub fn may_have_decided(policy: &AcceptedPolicy, key: &str, pod: &Candidate<'_>) -> bool {
    let rules = policy.rules();
    let Some(value) = pod.labels.label(key) else {
        return policy.effect().removals.iter().any(|removal| removal.takes_label(key));
    };
    let mut given = [&rules.on_pods.template, &rules.on_pods.overlay]
        .into_iter()
        .filter_map(|part| part["metadata"]["labels"].label(key));
    given.any(|given| given == value || !references(given, &rules.variables).is_empty())
}
