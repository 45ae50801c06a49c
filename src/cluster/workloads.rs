//! Workloads and the evidence about them.

use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use serde_json::Value;

use super::pool::Pool;
use super::store::{RawObject, Sink, Store, StoreChange};
use super::watch::Watch;
use crate::api::Kind;
use crate::inventory::{
    Claim, EndedJobs, Event, Evidence, Meta, Node, PodSource, Reference, ReplicaSet, SlimPod, Timestamp, Workload,
};
use crate::pod::pod_content;
use crate::readiness::{self, Verdict};

/// Most events are of these reasons, and none of them is evidence.
const ROUTINE: [&str; 6] =
    ["Scheduled", "Created", "Started", "SuccessfulCreate", "SuccessfulDelete", "ScalingReplicaSet"];

pub struct Workloads {
    by_kind: [(Kind, Arc<Store<Workload>>); 4],
    pub replica_sets: Arc<Store<ReplicaSet>>,
    pub pods: Arc<Store<SlimPod>>,
    /// The claims that are not bound.
    pub claims: Arc<Store<Claim>>,
    /// The events that a verdict can use, indexed by the object that they are about.
    pub events: Arc<Store<Event>>,
    pub nodes: Arc<Store<Node>>,
    pub ended_jobs: Arc<Mutex<EndedJobs>>,
    content: Arc<RecordReader>,
}

/// Gives the [`SlimPod::content_rules`] of a pod in a namespace.
pub type ContentJudge = Arc<dyn Fn(Value, &str) -> Arc<[u64]> + Send + Sync>;

/// Makes the records of pods and workloads. Only while it has a judge does it parse their whole specs.
#[derive(Default)]
struct RecordReader {
    judge: RwLock<Option<ContentJudge>>,
    texts: Pool<str>,
    owners: Pool<Reference>,
    rules: Pool<[u64]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkloadKey<'a> {
    pub kind: Kind,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl Workloads {
    /// `nodes` is from [`Workloads::tainted_nodes`], and can be shared.
    pub fn new(nodes: Arc<Store<Node>>, ended_jobs: EndedJobs) -> Self {
        let content = Arc::new(RecordReader::default());
        let store_of = |kind| {
            let content = content.clone();
            Store::indexed(move |object| content.workload(kind, object), |workload| workload.meta.owner_place())
        };
        let jobs = store_of(Kind::JOB);
        let of_pods = content.clone();
        let pods = Store::indexed(move |object| of_pods.pod(object), |pod| pod.meta.owner_place());
        let ended_jobs = Arc::new(Mutex::new(ended_jobs));
        let for_jobs = ended_jobs.clone();
        let for_pods = ended_jobs.clone();
        jobs.subscribe(move |change| match change {
            StoreChange::Deleted(job) => for_jobs.lock().job_deleted(job, Timestamp::now()),
            change => for_jobs.lock().job_added(change.latest()),
        });
        pods.subscribe(move |change| {
            if let StoreChange::Deleted(pod) = change {
                for_pods.lock().pod_deleted(pod, Timestamp::now());
            }
        });
        Self {
            by_kind: [
                (Kind::DEPLOYMENT, store_of(Kind::DEPLOYMENT)),
                (Kind::STATEFUL_SET, store_of(Kind::STATEFUL_SET)),
                (Kind::DAEMON_SET, store_of(Kind::DAEMON_SET)),
                (Kind::JOB, jobs),
            ],
            replica_sets: Store::indexed(|object| object.parse(), |set| set.meta.owner_place()),
            claims: Store::new(|object| Ok(object.parse()?.filter(|claim: &Claim| !claim.is_bound))),
            events: Store::indexed(
                |object| Ok(object.parse()?.filter(Event::is_evidence)),
                |event| Some((&event.meta.namespace, &event.about.name)),
            ),
            pods,
            nodes,
            ended_jobs,
            content,
        }
    }

    /// Sets the function that gives content rules to the pods and workloads that are read from now on.
    pub fn judge_content(&self, judge: Option<ContentJudge>) {
        *self.content.judge.write() = judge;
    }

    pub fn tainted_nodes() -> Arc<Store<Node>> {
        Store::new(|object| Ok(object.parse()?.filter(|node: &Node| !node.taints.is_empty())))
    }

    /// The watch that fills its store of that kind, if it has one.
    pub fn watch(&self, kind: Kind) -> Option<Watch> {
        Some(match kind {
            Kind::REPLICA_SET => Watch::new(kind, self.replica_sets.clone()),
            Kind::POD => Watch::new(kind, self.pods.clone()),
            Kind::EVENT => Watch::new(kind, self.events.clone())
                .fields(ROUTINE.map(|reason| format!("reason!={reason}")).join(",")),
            Kind::CLAIM => Watch::new(kind, self.claims.clone()),
            Kind::NODE => Watch::new(kind, self.nodes.clone()),
            _ => Watch::new(kind, self.of(kind)?.clone()),
        })
    }

    /// None for a kind that is no workload.
    pub fn of(&self, kind: Kind) -> Option<&Arc<Store<Workload>>> {
        self.by_kind.iter().find(|(of, _)| *of == kind).map(|(_, store)| store)
    }

    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<Arc<Workload>> {
        self.of(kind)?.get(namespace, name)
    }

    pub fn stores(&self) -> impl Iterator<Item = &Arc<Store<Workload>>> {
        self.by_kind.iter().map(|(_, store)| store)
    }

    pub fn judge(&self, workload: &Workload, now: Timestamp) -> Verdict {
        readiness::judge(workload, &self.evidence(workload), now)
    }

    pub fn evidence(&self, workload: &Workload) -> Evidence {
        let pods_of = |creator: &Meta| {
            if workload.kind() == Kind::POD {
                return Vec::from_iter(self.pods.get(&creator.namespace, &creator.name));
            }
            let mut pods = self.pods.owned_by(&creator.namespace, &creator.name);
            pods.extend(self.ended_jobs.lock().failed_pod(creator));
            pods
        };
        let mut evidence = Evidence::gather(
            workload,
            |owner| self.replica_sets.owned_by(&owner.namespace, &owner.name),
            pods_of,
            |name| self.claims.get(&workload.meta.namespace, name),
            |object| self.events.owned_by(&object.namespace, &object.name),
        );
        if evidence.pods.iter().any(|pod| pod.is_kept_out_by_a_taint()) {
            evidence.nodes = self.nodes.all();
        }
        let nodes = evidence.pods.iter().filter_map(|pod| pod.unready_on());
        let lost_nodes =
            nodes.filter(|name| self.nodes.get("", name).is_some_and(|node| node.is_lost())).map(Box::from).collect();
        Evidence { lost_nodes, pods_are_hidden: self.pods.is_hidden(), ..evidence }
    }

    /// Calls `subscriber` whenever a workload changes, or one of its ReplicaSets, pods, claims or events, or a taint that
    /// may be keeping a pod of it out or marks its node as lost.
    pub fn on_evidence(&self, subscriber: impl Fn(WorkloadKey) + Send + Sync + 'static) {
        let tracer = Arc::new(Tracer {
            replica_sets: Arc::downgrade(&self.replica_sets),
            pods: Arc::downgrade(&self.pods),
            subscriber: Box::new(subscriber),
        });
        for (kind, store) in &self.by_kind {
            let kind = *kind;
            let tracer = tracer.clone();
            store.subscribe(move |change| {
                let Meta { namespace, name, .. } = &change.latest().meta;
                (tracer.subscriber)(WorkloadKey { kind, namespace, name });
            });
        }
        let for_sets = tracer.clone();
        let for_pods = tracer.clone();
        self.replica_sets.subscribe(move |change| change.records().for_each(|set| for_sets.owner_of(&set.meta)));
        self.pods.subscribe(move |change| change.records().for_each(|pod| for_pods.owner_of(&pod.meta)));
        let for_nodes = tracer.clone();
        let nodes = Arc::downgrade(&self.nodes);
        self.nodes.subscribe(move |_| {
            // Nothing is judged before the first list ends, and a search for each node of it would take long.
            if nodes.upgrade().is_some_and(|nodes| nodes.is_filled()) {
                let pods = for_nodes.pods.upgrade().map(|pods| pods.all()).unwrap_or_default();
                pods.iter()
                    .filter(|pod| pod.is_kept_out_by_a_taint() || pod.unready_on().is_some())
                    .for_each(|pod| for_nodes.owner_of(&pod.meta));
            }
        });
        let for_claims = tracer.clone();
        let claims = Arc::downgrade(&self.claims);
        self.claims.subscribe(move |change| for_claims.users_of(change.latest()));
        self.events.subscribe(move |change| {
            let Event { meta, about, .. } = &**change.latest();
            tracer.trace(&meta.namespace, about);
            if let Some(claim) = claims.upgrade().and_then(|claims| claims.get(&meta.namespace, &about.name)) {
                tracer.users_of(&claim);
            }
        });
    }
}

/// Follows references upwards, to the workload.
struct Tracer {
    replica_sets: std::sync::Weak<Store<ReplicaSet>>,
    pods: std::sync::Weak<Store<SlimPod>>,
    subscriber: Box<dyn Fn(WorkloadKey) + Send + Sync>,
}

impl Tracer {
    fn owner_of(&self, meta: &Meta) {
        meta.owner.iter().for_each(|owner| self.trace(&meta.namespace, owner));
    }

    fn users_of(&self, claim: &Claim) {
        let pods = self.pods.upgrade().map(|pods| pods.in_namespace(&claim.meta.namespace)).unwrap_or_default();
        pods.iter()
            .filter(|pod| pod.suspect_claims().contains(&claim.meta.name))
            .for_each(|pod| self.owner_of(&pod.meta));
    }

    /// Each step goes only upwards, since anyone can write owner references that form a loop.
    fn trace(&self, namespace: &str, reference: &Reference) {
        let pod =
            (reference.kind == Some(Kind::POD)).then(|| self.pods.upgrade()?.get(namespace, &reference.name)).flatten();
        let reference = pod.as_ref().and_then(|pod| pod.meta.owner.as_deref()).unwrap_or(reference);
        let is_set = reference.kind == Some(Kind::REPLICA_SET);
        let set = is_set.then(|| self.replica_sets.upgrade()?.get(namespace, &reference.name)).flatten();
        let reference = set.as_ref().and_then(|set| set.meta.owner.as_deref()).unwrap_or(reference);
        if let Some(kind) = reference.kind.filter(|kind| Kind::WORKLOADS.contains(kind)) {
            (self.subscriber)(WorkloadKey { kind, namespace, name: &reference.name });
        }
    }
}

impl RecordReader {
    fn pod(&self, object: &RawObject) -> serde_json::Result<Option<SlimPod>> {
        let mut pod: SlimPod = serde_json::from_str(object.json)?;
        pod.common_texts().for_each(|text| self.texts.share(text));
        pod.meta.owner.iter_mut().for_each(|owner| self.owners.share(owner));
        if let Some(judge) = &*self.judge.read()
            && let Some(content) = pod_content(object.json)?
        {
            pod.content_rules = judge(content, &pod.meta.namespace);
            self.rules.share(&mut pod.content_rules);
        }
        Ok(Some(pod))
    }

    fn workload(&self, kind: Kind, object: &RawObject) -> serde_json::Result<Option<Workload>> {
        let mut workload = Workload::read(kind, &mut serde_json::Deserializer::from_str(object.json))?;
        if let Some(judge) = &*self.judge.read()
            && let Some(source) = pod_content(object.json)?.and_then(|content| PodSource::new(kind, content))
        {
            workload.content_rules = judge(source.next_pod(), &workload.meta.namespace);
            self.rules.share(&mut workload.content_rules);
        }
        Ok(Some(workload))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::inventory::ContainerState;
    use crate::readiness::ReadyState;

    const TEN_MINUTES: k8s_openapi::jiff::SignedDuration = k8s_openapi::jiff::SignedDuration::from_mins(10);

    /// The name is also the UID.
    fn object(name: &str, owner: Option<(&str, &str)>, mut rest: Value) -> String {
        let owners: Vec<_> = owner
            .iter()
            .map(|(kind, name)| json!({"kind": kind, "name": name, "uid": name, "controller": true}))
            .collect();
        rest["metadata"] = json!({"namespace": "ns", "name": name, "uid": name, "ownerReferences": owners});
        rest.to_string()
    }

    fn add(sink: &dyn Sink, name: &str, owner: Option<(&str, &str)>, rest: Value) {
        sink.put(&RawObject::read(&object(name, owner, rest)).unwrap(), crate::cluster::Delivery::Watch);
    }

    fn warning(pod: &str) -> Value {
        json!({"type": "Warning", "reason": "FailedMount", "involvedObject": {"kind": "Pod", "name": pod, "uid": pod}})
    }

    #[test]
    fn pods_of_one_controller_hold_what_they_have_in_common_once() {
        let workloads = Workloads::new(Workloads::tainted_nodes(), EndedJobs::kept_for(TEN_MINUTES));
        workloads.judge_content(Some(Arc::new(|_, _| Arc::new([1, 2]))));
        let ended = |reason| json!({"terminated": {"reason": reason}});
        let container = json!({"name": "main", "state": ended("Completed"), "lastState": ended("Error")});
        let [a, b] = ["web-1-a", "web-1-b"].map(|name| {
            let status =
                json!({"spec": {"containers": [{"name": "main"}]}, "status": {"containerStatuses": [container]}});
            add(&*workloads.pods, name, Some(("ReplicaSet", "web-1")), status);
            workloads.pods.get("ns", name).unwrap()
        });
        let texts = |pod: &SlimPod| {
            let not_ready = pod.not_ready.as_ref().unwrap();
            let main = &pod.containers[0];
            let [scheduler, first] =
                [&not_ready.silent_scheduler, &not_ready.main_container].map(|it| it.as_ref().unwrap());
            let ContainerState::Terminated(exit) = &main.state else { panic!("{main:?}") };
            let last_exit = main.last_exit.as_ref().unwrap();
            [&pod.meta.namespace, scheduler, first, &main.name, &exit.reason, &last_exit.reason].map(Arc::as_ptr)
        };
        assert_eq!(texts(&a), texts(&b));
        assert!(Arc::ptr_eq(a.meta.owner.as_ref().unwrap(), b.meta.owner.as_ref().unwrap()) && a.rare.is_none());
        assert!(*a.content_rules == [1, 2] && Arc::ptr_eq(&a.content_rules, &b.content_rules));
    }

    #[test]
    fn event_about_a_pod_reaches_its_deployment_alone() {
        let workloads = Workloads::new(Workloads::tainted_nodes(), EndedJobs::kept_for(TEN_MINUTES));
        add(&**workloads.of(Kind::DEPLOYMENT).unwrap(), "web", None, json!({}));
        add(&*workloads.replica_sets, "web-1", Some(("Deployment", "web")), json!({}));
        add(&*workloads.pods, "web-1-a", Some(("ReplicaSet", "web-1")), json!({}));
        add(&*workloads.pods, "loop", Some(("Pod", "loop")), json!({}));
        let heard = Arc::new(Mutex::new(Vec::new()));
        let log = heard.clone();
        workloads.on_evidence(move |key| log.lock().push(format!("{}/{}", key.kind, key.name)));

        add(&*workloads.events, "one", None, warning("web-1-a"));
        add(&*workloads.events, "other", None, warning("loop"));
        assert_eq!(*heard.lock(), ["Deployment/web"]);
        let evidence = workloads.evidence(&workloads.get(Kind::DEPLOYMENT, "ns", "web").unwrap());
        assert_eq!((evidence.replica_sets.len(), evidence.pods.len(), evidence.events.len()), (1, 1, 1));
    }

    #[test]
    fn job_that_fails_as_it_is_deleted_keeps_its_exit_code_until_its_successor_or_for_a_while() {
        let workloads = Workloads::new(Workloads::tainted_nodes(), EndedJobs::kept_for(TEN_MINUTES));
        let jobs = &**workloads.of(Kind::JOB).unwrap();
        let now = Timestamp::now();
        add(jobs, "migrate", None, json!({}));
        add(&*workloads.pods, "migrate-a", Some(("Job", "migrate")), json!({}));
        let exit = json!({"name": "main", "state": {"terminated": {"exitCode": 3}}});
        let pod = object(
            "migrate-a",
            Some(("Job", "migrate")),
            json!({"status": {"phase": "Failed", "containerStatuses": [exit]}}),
        );
        workloads.pods.deleted(&RawObject::read(&pod).unwrap());
        let failed = json!({"type": "Failed", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"});
        jobs.deleted(&RawObject::read(&object("migrate", None, json!({"status": {"conditions": [failed]}}))).unwrap());

        let ended = |now| workloads.ended_jobs.lock().job(&crate::inventory::Key::new("ns", "migrate"), now);
        let verdict = workloads.judge(&ended(now).unwrap(), now);
        assert!(verdict.state == ReadyState::Failed && verdict.message.ends_with("exit code 3"), "{verdict:?}");
        assert!(ended(now + TEN_MINUTES * 2).is_none());
        add(jobs, "migrate", None, json!({}));
        assert!(ended(now).is_none());
    }
}
