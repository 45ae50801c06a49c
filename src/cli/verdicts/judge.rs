//! The records that a command holds, and the verdicts that they give.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::{Address, Selection};
use crate::api::Kind;
use crate::cluster::{ContentJudge, Leases, Store, Workloads};
use crate::inventory::{EndedJobs, Node, Pod, Resource};
use crate::readiness::{self, Verdict};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub key: Address,
    pub verdict: Verdict,
    /// Of all its containers. One that restarts at once may never be seen not ready.
    pub restarts: u64,
}

pub struct Judge {
    /// By namespace, since each is watched by itself. An empty one stands for all.
    workloads: BTreeMap<String, Workloads>,
    resources: BTreeMap<(String, Kind), Arc<Store<Resource>>>,
    nodes: Arc<Store<Node>>,
    pub(super) leases: Option<Leases>,
    pub(super) content: Option<ContentJudge>,
}

impl Default for Judge {
    fn default() -> Self {
        Self {
            workloads: BTreeMap::new(),
            resources: BTreeMap::new(),
            nodes: Workloads::tainted_nodes(),
            leases: None,
            content: None,
        }
    }
}

impl Judge {
    pub(super) fn workloads_in(&mut self, namespace: &str) -> &Workloads {
        // A Job's outcome stands for as long as the wait does.
        let new = || {
            let workloads = Workloads::new(self.nodes.clone(), EndedJobs::kept_for(SignedDuration::MAX));
            workloads.judge_content(self.content.clone());
            workloads
        };
        self.workloads.entry(namespace.to_owned()).or_insert_with(new)
    }

    pub(super) fn resources_in(&mut self, namespace: &str, kind: Kind) -> &Arc<Store<Resource>> {
        self.resources.entry((namespace.to_owned(), kind)).or_insert_with(|| Store::new(|object| object.parse()))
    }

    pub fn pods(&self) -> impl Iterator<Item = Arc<Pod>> {
        self.workloads.values().flat_map(|workloads| workloads.pods.all())
    }

    /// None unless it is a workload that exists.
    pub fn pods_of(&self, Address { namespace, kind, name }: &Address) -> Option<Vec<Arc<Pod>>> {
        let workloads = self.workloads.get(namespace).or(self.workloads.get(""))?;
        Some(workloads.evidence(&*workloads.get(*kind, namespace, name)?).pods)
    }

    /// In order of namespace, kind and name.
    pub fn rows(&self, selection: &Selection, now: Timestamp) -> Vec<Row> {
        let mut verdicts = BTreeMap::new();
        if let Selection::Named(keys) = selection {
            verdicts.extend(keys.iter().map(|key| (key.clone(), (Verdict::not_found(), 0))));
        }
        for workloads in self.workloads.values() {
            let ended = Vec::from_iter(workloads.ended_jobs.lock().jobs(now));
            for workload in ended.into_iter().chain(workloads.stores().flat_map(|store| store.all())) {
                let key = Address::of(workload.kind(), &workload.meta);
                if selection.includes(&key, &workload.labels) {
                    let evidence = workloads.evidence(&workload);
                    let containers = evidence.pods.iter().flat_map(|pod| &pod.containers);
                    let restarts = containers.map(|container| u64::from(container.restarts)).sum();
                    verdicts.insert(key, (readiness::judge(&workload, &evidence, now), restarts));
                }
            }
        }
        let is_down = self.leases.as_ref().is_some_and(|leases| leases.show_no_operator(now));
        for ((_, kind), store) in &self.resources {
            for resource in store.all() {
                let (key, verdict) = (Address::of(*kind, &resource.meta), readiness::judge_resource(&resource));
                if selection.includes(&key, &resource.labels) {
                    let is_stale = kind.is_policy() && verdict.is_ready() && is_down;
                    verdicts.insert(key, (if is_stale { Verdict::operator_down() } else { verdict }, 0));
                }
            }
        }
        verdicts.into_iter().map(|(key, (verdict, restarts))| Row { key, verdict, restarts }).collect()
    }
}
