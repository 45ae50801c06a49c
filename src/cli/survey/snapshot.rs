//! The records of one moment, and the verdicts that they give.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::leases::Leases;
use super::{Key, Selection};
use crate::cli::target::Kind;
use crate::readiness::record::{Event, Labels, Meta, Node, Pod, ReplicaSet, Resource, Timestamp, Workload};
use crate::readiness::{self, Cause, Evidence, State, Verdict};

/// An object that has a verdict.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Workload(Workload),
    Resource(Resource),
}

impl Subject {
    pub fn meta(&self) -> &Meta {
        match self {
            Subject::Workload(Workload { meta, .. }) | Subject::Resource(Resource { meta, .. }) => meta,
        }
    }

    fn labels(&self) -> &Labels {
        match self {
            Subject::Workload(Workload { labels, .. }) | Subject::Resource(Resource { labels, .. }) => labels,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub key: Key,
    pub verdict: Verdict,
    /// Of all its containers. One that restarts at once may never be seen not ready.
    pub restarts: u64,
}

#[derive(Default)]
pub struct Snapshot {
    pub subjects: BTreeMap<Key, Arc<Subject>>,
    /// The namespaces whose pods may not be read; an empty one stands for all.
    pub hidden_pods: Vec<String>,
    pub nodes: Vec<Arc<Node>>,
    pub(super) leases: Option<Leases>,
    replica_sets: Index<ReplicaSet>,
    pods: Index<Pod>,
    events: Index<Event>,
}

/// Records by the namespace and name of the object that they belong to. Manifests written by hand have no UIDs, and
/// the engine drops what belongs to a namesake.
struct Index<T>(HashMap<Address, Vec<Arc<T>>>);
type Address = (Box<str>, Box<str>);

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Index<T> {
    fn add(&mut self, address: Address, record: Arc<T>) {
        self.0.entry(address).or_default().push(record);
    }

    fn of(&self, object: &Meta) -> impl Iterator<Item = &T> + use<'_, T> {
        self.0.get(&(object.namespace.clone(), object.name.clone())).into_iter().flatten().map(Arc::as_ref)
    }
}

/// The name is empty for an object that has no owner.
fn owner_of(meta: &Meta) -> Address {
    (meta.namespace.clone(), meta.owner.as_ref().map(|owner| owner.name.clone()).unwrap_or_default())
}

impl Snapshot {
    pub fn add_subject(&mut self, kind: Kind, subject: Arc<Subject>) {
        self.subjects.insert(Key::of(kind, subject.meta()), subject);
    }

    pub fn add_replica_set(&mut self, set: Arc<ReplicaSet>) {
        self.replica_sets.add(owner_of(&set.meta), set);
    }

    pub fn add_pod(&mut self, pod: Arc<Pod>) {
        self.pods.add(owner_of(&pod.meta), pod);
    }

    pub fn add_event(&mut self, event: Arc<Event>) {
        self.events.add((event.meta.namespace.clone(), event.about.name.clone()), event);
    }

    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.0.values().flatten().map(Arc::as_ref)
    }

    /// What belongs to a workload, of any revision.
    pub fn evidence(&self, workload: &Workload) -> Evidence<'_> {
        let (kind, meta) = (workload.kind().as_str(), &workload.meta);
        let replica_sets: Vec<_> = self.replica_sets.of(meta).filter(|set| set.meta.is_owned_by(kind, meta)).collect();
        let creators = || replica_sets.iter().map(|set| ("ReplicaSet", &set.meta)).chain([(kind, meta)]);
        let pods: Vec<_> = creators()
            .flat_map(|(kind, creator)| self.pods.of(creator).filter(move |pod| pod.meta.is_owned_by(kind, creator)))
            .collect();
        let objects = creators().map(|(_, creator)| creator).chain(pods.iter().map(|pod| &pod.meta));
        let events = objects.flat_map(|object| self.events.of(object)).collect();
        Evidence { replica_sets, pods, events, nodes: self.nodes.iter().map(Arc::as_ref).collect() }
    }

    /// In order of namespace, kind and name.
    pub fn rows(&self, selection: &Selection, now: Timestamp) -> Vec<Row> {
        let chosen = self.subjects.iter().filter(|(key, subject)| selection.includes(key, subject.labels()));
        let mut rows: Vec<_> = chosen.map(|(key, subject)| self.row(key, subject, now)).collect();
        if let Selection::Named(keys) = selection {
            let missing = keys.iter().filter(|key| !self.subjects.contains_key(key));
            rows.extend(missing.map(|key| Row { key: key.clone(), verdict: Verdict::not_found(), restarts: 0 }));
            rows.sort_by(|left, right| left.key.cmp(&right.key));
        }
        rows
    }

    fn row(&self, key: &Key, subject: &Subject, now: Timestamp) -> Row {
        let key = key.clone();
        let workload = match subject {
            Subject::Resource(resource) => {
                let mut verdict = readiness::judge_resource(resource);
                let is_down = self.leases.as_ref().is_some_and(|leases| leases.show_no_operator(now));
                if key.kind == Kind::PodDefaults && verdict.is_ready() && is_down {
                    verdict = Verdict::operator_down();
                }
                return Row { key, verdict, restarts: 0 };
            }
            Subject::Workload(workload) => workload,
        };
        let evidence = self.evidence(workload);
        let containers = evidence.pods.iter().flat_map(|pod| &pod.containers);
        let restarts = containers.map(|container| u64::from(container.restarts)).sum();
        let mut verdict = readiness::judge(workload, &evidence, now);
        let pods_are_hidden = self.hidden_pods.iter().any(|hidden| hidden.is_empty() || *hidden == key.namespace);
        if pods_are_hidden && verdict.state == State::Failed && verdict.rests_on_event() {
            // Only a newer pod could show that the event is history.
            (verdict.state, verdict.reason) = (State::Progressing, Cause::FailedCreate.as_str().to_owned());
        }
        Row { key, verdict, restarts }
    }
}
