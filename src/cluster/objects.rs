//! Objects of any kind, and what a verdict on one reads besides.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::RwLock;
use serde::Deserialize;

use super::{BackendIndex, Store, Workloads};
use crate::api::{Kind, Selector};
use crate::inventory::{AnyObject, Definition, Event, Resource, Timestamp, WorkloadDetail};
use crate::pod::{entries, text};
use crate::readiness::{self, Backends, NewestJob, RelatedObjects, Verdict};

type AnyStore = Arc<Store<AnyObject>>;

#[derive(Default)]
pub struct ObjectStores {
    /// One store for each kind and namespace. An empty namespace stands for all.
    stores: RwLock<BTreeMap<(Kind, String), AnyStore>>,
    definitions: RwLock<HashMap<(String, String), Arc<Definition>>>,
}

/// Everything that the verdicts in one namespace can read.
#[derive(Clone, Copy)]
pub struct VerdictInputs<'a> {
    pub objects: &'a ObjectStores,
    pub workloads: &'a Workloads,
    pub backends: &'a BackendIndex,
    pub now: Timestamp,
}

impl ObjectStores {
    /// Where Kubernetes records the events of an object that has no namespace.
    pub const EVENTS_OF_THE_CLUSTER: &str = "default";

    /// The store for that kind and namespace. The first call creates it.
    pub fn store(&self, kind: Kind, namespace: &str) -> AnyStore {
        let new = || {
            let read =
                move |object: &super::RawObject| AnyObject::new(kind, serde_json::from_str(object.json)?).map(Some);
            Store::indexed(read, AnyObject::service_place)
        };
        self.stores.write().entry((kind, namespace.to_owned())).or_insert_with(new).clone()
    }

    pub fn drop_store(&self, kind: Kind, namespace: &str) {
        self.stores.write().remove(&(kind, namespace.to_owned()));
    }

    fn holding(&self, kind: Kind, namespace: &str) -> Option<AnyStore> {
        let stores = self.stores.read();
        [namespace, ""].into_iter().find_map(|namespace| stores.get(&(kind, namespace.to_owned()))).cloned()
    }

    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<Arc<AnyObject>> {
        self.holding(kind, namespace).filter(|store| !store.is_hidden())?.get(namespace, name)
    }

    /// Whether the cluster may hold objects of the kind that cannot be seen.
    pub fn are_hidden(&self, kind: Kind, namespace: &str) -> bool {
        self.holding(kind, namespace).is_some_and(|store| store.is_hidden())
    }

    pub fn all(&self) -> Vec<Arc<AnyObject>> {
        self.stores.read().values().flat_map(|store| store.all()).collect()
    }

    pub fn definition(&self, kind: Kind) -> Option<Arc<Definition>> {
        self.definitions.read().get(&(kind.group().to_owned(), kind.name.to_owned())).cloned()
    }

    pub fn define(&self, definition: Arc<Definition>) {
        self.definitions.write().insert(definition.defines.clone(), definition);
    }
}

impl VerdictInputs<'_> {
    pub fn judge(&self, object: &AnyObject) -> Verdict {
        let is_ours = object.kind == Kind::ENVIRONMENT || object.kind.is_policy();
        match (&object.workload, is_ours.then(|| Resource::deserialize(&object.content))) {
            (Some(workload), _) => self.workloads.judge(workload, self.now),
            (None, Some(Ok(resource))) => readiness::judge_resource(&resource),
            _ => readiness::judge_object(object, self, self.now),
        }
    }
}

impl RelatedObjects for VerdictInputs<'_> {
    fn definition(&self, kind: Kind) -> Option<Arc<Definition>> {
        self.objects.definition(kind)
    }

    fn events(&self, object: &AnyObject) -> Vec<Arc<Event>> {
        let namespace =
            if object.kind.is_namespaced { &object.meta.namespace } else { ObjectStores::EVENTS_OF_THE_CLUSTER };
        let mut events = self.workloads.events.owned_by(namespace, &object.meta.name);
        events.retain(|event| object.meta.is(object.kind, &event.about));
        events
    }

    fn storage_class(&self, name: &str) -> Option<Arc<AnyObject>> {
        self.objects.get(Kind::STORAGE_CLASS, "", name)
    }

    fn endpoint_slices(&self, AnyObject { meta, .. }: &AnyObject) -> Option<Vec<Arc<AnyObject>>> {
        match self.objects.holding(Kind::ENDPOINT_SLICE, &meta.namespace) {
            Some(slices) => (!slices.is_hidden()).then(|| slices.owned_by(&meta.namespace, &meta.name)),
            None => Some(Vec::new()),
        }
    }

    fn backends(&self, AnyObject { kind, meta, content, .. }: &AnyObject) -> Backends {
        let selector = &content["spec"]["selector"];
        let selector = match *kind {
            Kind::SERVICE => Selector {
                match_labels: entries(selector).map(|(key, value)| (key.clone(), text(value).to_owned())).collect(),
                ..Selector::default()
            },
            // A budget with no selector selects nothing.
            _ => match Selector::deserialize(selector) {
                Ok(selector) => selector,
                Err(_) => return Backends::default(),
            },
        };
        self.backends.behind(&selector, &meta.namespace, self.workloads)
    }

    fn are_jobs_hidden(&self) -> bool {
        self.workloads.of(Kind::JOB).is_some_and(|jobs| jobs.is_hidden())
    }

    fn newest_job(&self, AnyObject { meta, content, .. }: &AnyObject) -> Option<NewestJob> {
        let spec = &content["spec"]["jobTemplate"]["spec"];
        // An admission webhook may have changed a Job's copy of the template. If the CronJob was never edited, every
        // Job is from the current template, so the two are not compared.
        let was_never_edited = content["metadata"]["generation"] == 1;
        let mut jobs = self.workloads.of(Kind::JOB)?.owned_by(&meta.namespace, &meta.name);
        jobs.retain(|job| {
            job.meta.is_owned_by(Kind::CRON_JOB, meta)
                && (was_never_edited || matches!(&job.detail, WorkloadDetail::Job(job) if job.is_made_from(spec)))
        });
        let job = jobs.iter().max_by_key(|job| (job.meta.created, &job.meta.name))?;
        let verdict = self.workloads.judge(job, self.now);
        Some(NewestJob { name: job.meta.name.clone(), created: job.meta.created, verdict })
    }
}
