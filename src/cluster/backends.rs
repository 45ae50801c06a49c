//! Finds the pods and workloads behind a Service by their labels, so that no Service has to search its whole namespace.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::Workloads;
use crate::api::selector::{Operator, Selector};
use crate::inventory::{PackedLabels, SlimPod, Workload, fingerprint};
use crate::readiness::Backends;

/// The index reads a namespace when it is first asked about it, and never again. So each round of verdicts needs a new
/// one.
#[derive(Default)]
pub struct BackendIndex {
    namespaces: RefCell<HashMap<Arc<str>, NamespaceIndex>>,
}

struct NamespaceIndex {
    pods: RecordsByLabel<SlimPod>,
    workloads: RecordsByLabel<Workload>,
    /// The answers are cached by selector, since many Services can select the same pods.
    answers: HashMap<u64, Backends>,
}

struct RecordsByLabel<T> {
    all: Vec<Arc<T>>,
    /// The records that have each label, by the fingerprint of the label's key and value.
    records: HashMap<u64, Vec<Arc<T>>>,
    labels_of: fn(&T) -> &PackedLabels,
}

impl BackendIndex {
    pub(super) fn behind(&self, selector: &Selector, namespace: &Arc<str>, cluster: &Workloads) -> Backends {
        let mut namespaces = self.namespaces.borrow_mut();
        let NamespaceIndex { pods, workloads, answers } =
            namespaces.entry(namespace.clone()).or_insert_with(|| NamespaceIndex::new(namespace, cluster));
        let search = || Backends {
            pods: (!cluster.pods.is_hidden()).then(|| pods.selected_by(selector).cloned().collect()),
            wanted: workloads.selected_by(selector).filter_map(|workload| workload.wanted_pods()).collect(),
        };
        answers.entry(fingerprint(&selector.to_string())).or_insert_with(search).clone()
    }
}

impl NamespaceIndex {
    fn new(namespace: &str, cluster: &Workloads) -> Self {
        let pods = cluster.pods.in_namespace(namespace).into_iter().filter(|pod| pod.is_active());
        let workloads = cluster.stores().flat_map(|store| store.in_namespace(namespace));
        Self {
            pods: RecordsByLabel::new(pods, |pod| &pod.labels),
            workloads: RecordsByLabel::new(workloads, |workload| &workload.pod_labels),
            answers: HashMap::new(),
        }
    }
}

impl<T> RecordsByLabel<T> {
    fn new(all: impl Iterator<Item = Arc<T>>, labels_of: fn(&T) -> &PackedLabels) -> Self {
        let mut records = HashMap::<_, Vec<_>>::new();
        let all = Vec::from_iter(all);
        for record in &all {
            for label in labels_of(record).iter() {
                records.entry(fingerprint(&label)).or_default().push(record.clone());
            }
        }
        Self { all, records, labels_of }
    }

    /// Only the records that have the selector's rarest label are checked, or all if it asks for no label by value.
    fn selected_by(&self, selector: &Selector) -> impl Iterator<Item = &Arc<T>> {
        let having = |key: &str, value: &str| self.records.get(&fingerprint(&(key, value)));
        let by_value = selector.requirements().filter(|rule| rule.operator == Operator::In);
        let choices = by_value.map(|rule| Vec::from_iter(rule.values.iter().filter_map(|it| having(&rule.key, it))));
        let rarest = choices.min_by_key(|lists| lists.iter().map(|records| records.len()).sum::<usize>());
        let candidates = rarest.unwrap_or_else(|| vec![&self.all]).into_iter().flatten();
        candidates.filter(move |record| selector.matches((self.labels_of)(record)))
    }
}
