//! The records that a command holds, and the verdicts that they give.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::selection::USUAL;
use super::{Address, ObjectSelection, SelectionScope};
use crate::api::Kind;
use crate::cluster::{BackendIndex, ContentJudge, Leases, ObjectStores, Store, VerdictInputs, Workloads};
use crate::inventory::{EndedJobs, Node, Resource, SlimPod, Workload};
use crate::readiness::{self, ReadyState, Verdict};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerdictRow {
    pub key: Address,
    pub verdict: Verdict,
    /// The restarts of all its containers. A container that restarts at once may never be seen not ready, so only this
    /// count shows it.
    pub restarts: u64,
}

/// How long before a wait a Job may have ended and gone, and still count.
const JUST_BEFORE: SignedDuration = SignedDuration::from_secs(60);

#[derive(Default)]
pub struct Judge {
    /// The workloads are kept by namespace, since each is watched by itself. An empty namespace stands for all.
    workloads: BTreeMap<String, Workloads>,
    resources: BTreeMap<(String, Kind), Arc<Store<Resource>>>,
    /// Whole objects: those of other kinds, and any that a rule reads.
    pub(super) objects: ObjectStores,
    /// The UID with which each object was first seen, while its deletion is awaited.
    awaiting_deletion: RefCell<BTreeMap<Address, Box<str>>>,
    /// All namespaces share one store of nodes.
    nodes: OnceCell<Arc<Store<Node>>>,
    pub(super) leases: Option<Leases>,
    pub(super) content: Option<ContentJudge>,
}

impl Judge {
    pub(super) fn workloads_in(&mut self, namespace: &str) -> &Workloads {
        // A Job's outcome stands for as long as the wait does.
        let new = || {
            let nodes = self.nodes.get_or_init(Workloads::tainted_nodes);
            let workloads = Workloads::new(nodes.clone(), EndedJobs::kept_for(SignedDuration::MAX));
            workloads.judge_content(self.content.clone());
            workloads
        };
        self.workloads.entry(namespace.to_owned()).or_insert_with(new)
    }

    pub(super) fn resources_in(&mut self, namespace: &str, kind: Kind) -> &Arc<Store<Resource>> {
        self.resources.entry((namespace.to_owned(), kind)).or_insert_with(|| Store::new(|object| object.parse()))
    }

    pub fn pods(&self) -> impl Iterator<Item = Arc<SlimPod>> {
        self.workloads.values().flat_map(|workloads| workloads.pods.all())
    }

    fn workloads_of(&self, namespace: &str) -> Option<&Workloads> {
        let namespace = if namespace.is_empty() { ObjectStores::EVENTS_OF_THE_CLUSTER } else { namespace };
        self.workloads.get(namespace).or(self.workloads.get(""))
    }

    /// None unless it is a workload that exists.
    pub fn pods_of(&self, Address { namespace, kind, name }: &Address) -> Option<Vec<Arc<SlimPod>>> {
        let workloads = self.workloads_of(namespace)?;
        Some(workloads.evidence(&*workloads.get(*kind, namespace, name)?).pods)
    }

    /// Takes the outcome of each named Job that has just gone from its events, which outlive it.
    pub fn recall_ended_jobs(&self, selection: &ObjectSelection, now: Timestamp) {
        let SelectionScope::Named(keys) = &selection.scope else { return };
        for Address { namespace, name, .. } in keys.iter().filter(|key| key.kind == Kind::JOB) {
            let Some(workloads) = self.workloads_of(namespace) else { continue };
            if workloads.get(Kind::JOB, namespace, name).is_some() {
                continue;
            }
            let endings =
                workloads.events.owned_by(namespace, name).into_iter().filter_map(|event| Workload::ended_by(&event));
            let is_recent = |job: &Workload| job.ended().is_some_and(|ended| now.duration_since(ended) < JUST_BEFORE);
            if let Some(job) = endings.filter(is_recent).max_by_key(Workload::ended) {
                workloads.ended_jobs.lock().job_deleted(&Arc::new(job), now);
            }
        }
    }

    /// One row for each selected object, in order of namespace, kind and name.
    pub fn rows(&self, selection: &ObjectSelection, now: Timestamp) -> Vec<VerdictRow> {
        let mut verdicts = self.usual_verdicts(selection, now);
        let awaiting_deletion = Vec::from_iter(self.awaiting_deletion.borrow().keys().cloned());
        let named = if let SelectionScope::Named(keys) = &selection.scope { Some(keys) } else { None };
        for key in named.into_iter().flatten().cloned().chain(awaiting_deletion) {
            verdicts.entry(key).or_insert_with_key(|key| (self.on_unseen(selection, key), 0));
        }
        let rows = verdicts.into_iter().map(|(key, (usual, restarts))| VerdictRow {
            verdict: self.by_rules(selection, &key, usual),
            key,
            restarts,
        });
        rows.collect()
    }

    fn on_unseen(&self, selection: &ObjectSelection, Address { namespace, kind, .. }: &Address) -> Verdict {
        if selection.can_do_without(*kind) && self.objects.are_hidden(*kind, namespace) {
            let message = format!("whether it exists cannot be seen; get the right to list and watch {}", kind.plural);
            return Verdict::new(ReadyState::Unknown, "Forbidden", &message);
        }
        Verdict::not_found_in(namespace)
    }

    fn by_rules(&self, selection: &ObjectSelection, key: &Address, usual: Verdict) -> Verdict {
        if selection.rules.is_empty() {
            return usual;
        }
        let mut object = self.objects.get(key.kind, &key.namespace, &key.name);
        if selection.awaits_deletion() {
            // An object with the same name and another UID shows that the first has been deleted.
            object.take_if(|it| {
                *self.awaiting_deletion.borrow_mut().entry(key.clone()).or_insert_with(|| it.meta.uid.clone())
                    != it.meta.uid
            });
        }
        match object {
            None if key.kind == Kind::JOB && usual.state != ReadyState::Progressing => {
                readiness::judge_ended_job_by_rules(&selection.rules, usual)
            }
            object => readiness::judge_by_rules(&selection.rules, object.as_ref().map(|object| &object.content), usual),
        }
    }

    /// The verdicts before any `--for` rule, for the objects that exist, each with its count of restarts.
    fn usual_verdicts(&self, selection: &ObjectSelection, now: Timestamp) -> BTreeMap<Address, (Verdict, u64)> {
        let mut verdicts = BTreeMap::new();
        let backends = &BackendIndex::default();
        let of_workload = |workloads: &Workloads, workload: &Workload| {
            let evidence = workloads.evidence(workload);
            let containers = evidence.pods.iter().flat_map(|pod| &pod.containers);
            let restarts = containers.map(|container| u64::from(container.restarts)).sum();
            (readiness::judge(workload, &evidence, now), restarts)
        };
        for object in self.objects.all().iter().filter(|object| !USUAL.contains(&object.kind)) {
            let key = Address::of(object.kind, &object.meta);
            if selection.includes(&key, &object.labels)
                && let Some(workloads) = self.workloads_of(&key.namespace)
            {
                let other = || (VerdictInputs { objects: &self.objects, workloads, backends, now }.judge(object), 0);
                let verdict = object.workload.as_ref().map_or_else(other, |workload| of_workload(workloads, workload));
                verdicts.insert(key, verdict);
            }
        }
        for workloads in self.workloads.values() {
            let ended = Vec::from_iter(workloads.ended_jobs.lock().jobs(now));
            for workload in ended.into_iter().chain(workloads.stores().flat_map(|store| store.all())) {
                let key = Address::of(workload.kind(), &workload.meta);
                if selection.includes(&key, &workload.labels) {
                    verdicts.insert(key, of_workload(workloads, &workload));
                }
            }
        }
        let is_down = self.leases.as_ref().is_some_and(|leases| leases.show_no_operator(now));
        for ((_, kind), store) in &self.resources {
            for resource in store.all() {
                let key = Address::of(*kind, &resource.meta);
                let verdict = readiness::judge_resource(&resource);
                if selection.includes(&key, &resource.labels) {
                    let is_stale = kind.is_policy() && verdict.is_ready() && is_down;
                    verdicts.insert(key, (if is_stale { Verdict::operator_down() } else { verdict }, 0));
                }
            }
        }
        verdicts
    }
}
