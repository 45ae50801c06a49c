//! Narrows many cluster policies to the few that can match a pod, so that the others cost it nothing.

use std::collections::HashMap;
use std::sync::Arc;

use super::AcceptedPolicy;
use crate::api::selector::{HasLabels, Operator, Requirement};

/// Each policy's rank is filed under one label that it insists on: the one that the fewest others ask for.
#[derive(Debug, Default)]
pub struct Index {
    by_namespace: ByLabel,
    by_pod: ByLabel,
    /// Those that insist on none.
    unfiled: Vec<usize>,
}

/// By key, then by value.
type ByLabel = HashMap<String, HashMap<String, Vec<usize>>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LabelHolder {
    Namespace,
    Pod,
}

impl Index {
    pub fn new(policies: &[Arc<AcceptedPolicy>]) -> Self {
        let versions =
            policies.iter().enumerate().flat_map(|(rank, policy)| policy.versions().map(move |it| (rank, it)));
        let (ranks, demands): (Vec<_>, Vec<_>) = versions.map(|(rank, version)| (rank, demands_of(version))).unzip();
        let mut askers = HashMap::<_, usize>::new();
        for label in demands.iter().flatten().flat_map(labels_of) {
            *askers.entry(label).or_default() += 1;
        }
        let mut index = Self::default();
        for (rank, demands) in ranks.into_iter().zip(&demands) {
            let Some(rarest) = demands.iter().min_by_key(|demand| labels_of(demand).map(|label| askers[&label]).max())
            else {
                index.unfiled.push(rank);
                continue;
            };
            for (side, key, value) in labels_of(rarest) {
                let file = if side == LabelHolder::Pod { &mut index.by_pod } else { &mut index.by_namespace };
                file.entry(key.to_owned()).or_default().entry(value.to_owned()).or_default().push(rank);
            }
        }
        index
    }

    pub fn candidates(&self, namespace: &dyn HasLabels, pod: &dyn HasLabels) -> impl Iterator<Item = usize> {
        filed(&self.by_namespace, namespace).chain(filed(&self.by_pod, pod)).chain(&self.unfiled).copied()
    }
}

fn filed<'a>(file: &'a ByLabel, labels: &dyn HasLabels) -> impl Iterator<Item = &'a usize> {
    file.iter().filter_map(|(key, by_value)| by_value.get(labels.label(key)?)).flatten()
}

/// The policy's `In` rules. A list of namespaces is one too.
fn demands_of(policy: &AcceptedPolicy) -> Vec<(LabelHolder, Requirement)> {
    let of_namespace = policy.namespace_rules().map(|rule| (LabelHolder::Namespace, rule));
    let all = of_namespace.chain(policy.pod_rules().map(|rule| (LabelHolder::Pod, rule)));
    all.filter(|(_, rule)| rule.operator == Operator::In).collect()
}

fn labels_of((side, rule): &(LabelHolder, Requirement)) -> impl Iterator<Item = (LabelHolder, &str, &str)> {
    rule.values.iter().map(|value| (*side, rule.key.as_str(), value.as_str()))
}
