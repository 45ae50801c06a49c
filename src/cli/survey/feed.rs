//! Records from a cluster, kept current by watches. It reads only the kinds and namespaces that the selection needs.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::Client;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;

use super::leases::Leases;
use super::selection::place;
use super::{Key, Selection, Snapshot, Subject, selector};
use crate::api::labels;
use crate::cli::target::Kind;
use crate::cli::{Error, output};
use crate::operator::cache::{Change, Object, Sink, Store, Watch, WatchState};
use crate::operator::client::Kind as Api;
use crate::readiness::record::{self, Event, Node, Phase, Pod, ReplicaSet, Workload};

/// An API server that has just started refuses everyone but an administrator until it has loaded the roles.
const WARM_UP: Duration = Duration::from_secs(60);

pub struct Feed {
    client: Client,
    subjects: Vec<(Kind, Arc<Store<Subject>>)>,
    replica_sets: Vec<Arc<Store<ReplicaSet>>>,
    pods: Vec<Arc<Store<Pod>>>,
    events: Vec<Arc<Store<Event>>>,
    /// Read only once they are needed, since a cluster can have thousands.
    nodes: Option<Arc<Store<Node>>>,
    /// Read only for policies.
    leases: Option<Leases>,
    sources: Vec<Source>,
    departed: Arc<Mutex<Departed>>,
    changed: Arc<Notify>,
    last_unreachable: Option<Instant>,
    /// Dropping these ends the watches.
    tasks: JoinSet<()>,
}

/// One watch, as far as its health goes.
struct Source {
    api: Api,
    namespace: String,
    need: Need,
    sink: Arc<dyn Sink>,
    state: watch::Receiver<WatchState>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    /// There is no answer without it.
    Required,
    /// Causes come from it.
    Evidence,
    /// Environments that nobody named: their Deployments are judged anyway.
    Optional,
    /// Without it, the message itself says how to find out more.
    Detail,
}

/// How long ago the feed was loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Age {
    JustLoaded,
    /// What could be listed but may not be watched has gone stale.
    Later,
}

impl Age {
    fn rules_out(self, state: &WatchState) -> bool {
        self == Age::Later && matches!(state, WatchState::Forbidden(_))
    }
}

/// What is deleted as soon as a Job ends, when it has `ttlSecondsAfterFinished: 0`.
#[derive(Default)]
struct Departed {
    ended_jobs: HashMap<Key, Arc<Subject>>,
    /// The newest of each Job, by the Job's UID.
    failed_pods: HashMap<Box<str>, Arc<Pod>>,
}

impl Feed {
    pub fn start(client: &Client, selection: &Selection) -> Self {
        let mut feed = Self {
            client: client.clone(),
            subjects: Vec::new(),
            replica_sets: Vec::new(),
            pods: Vec::new(),
            events: Vec::new(),
            nodes: None,
            leases: None,
            sources: Vec::new(),
            departed: Arc::default(),
            changed: Arc::default(),
            last_unreachable: None,
            tasks: JoinSet::new(),
        };
        let mut with_workloads = BTreeSet::new();
        for ((namespace, kind), names) in selection.places() {
            feed.watch_subjects(kind, namespace, &names, selection);
            if kind == Kind::PodDefaults {
                let ours = |watch: Watch| watch.labels(labels::OURS.to_owned());
                feed.leases = Some(Leases::new(feed.watch(Api::LEASE, "", Need::Detail, read, ours)));
            }
            if kind == Kind::Deployment {
                let sets = feed.watch(Api::REPLICA_SET, namespace, Need::Evidence, read, |watch| watch);
                feed.replica_sets.push(sets);
            }
            if record::Kind::named(kind.as_str()).is_some() && with_workloads.insert(namespace) {
                feed.watch_pods_and_events(namespace);
            }
        }
        feed
    }

    fn watch_subjects(&mut self, kind: Kind, namespace: &str, names: &[&str], selection: &Selection) {
        let (api, read): (Api, Read<Subject>) = match kind {
            Kind::Deployment => (Api::DEPLOYMENT, |object| read_workload(record::Kind::Deployment, object)),
            Kind::StatefulSet => (Api::STATEFUL_SET, |object| read_workload(record::Kind::StatefulSet, object)),
            Kind::DaemonSet => (Api::DAEMON_SET, |object| read_workload(record::Kind::DaemonSet, object)),
            Kind::Job => (Api::JOB, |object| read_workload(record::Kind::Job, object)),
            Kind::Environment => (Api::ENVIRONMENT, |object| Ok(read(object)?.map(Subject::Resource))),
            Kind::PodDefaults => (Api::POLICY, |object| Ok(read(object)?.map(Subject::Resource))),
            Kind::Pod | Kind::ReplicaSet | Kind::CronJob => return,
        };
        let need = if kind == Kind::Environment && names.is_empty() { Need::Optional } else { Need::Required };
        let store = self.watch(api, namespace, need, read, |watch| match (names, selection) {
            // A role that is limited to one name allows this, and nothing wider.
            ([name], _) => watch.fields(format!("metadata.name={name}")),
            (_, Selection::Matching { selector: Some(labels), .. }) => watch.labels(selector::print(labels)),
            _ => watch,
        });
        let departed = self.departed.clone();
        store.subscribe(move |change| departed.lock().note_subject(kind, change));
        self.subjects.push((kind, store));
    }

    fn watch_pods_and_events(&mut self, namespace: &str) {
        let pods = self.watch(Api::POD, namespace, Need::Evidence, read, |watch| watch);
        let departed = self.departed.clone();
        pods.subscribe(move |change| departed.lock().note_pod(change));
        self.pods.push(pods);

        let read_evidence: Read<Event> = |object| Ok(read(object)?.filter(Event::is_evidence));
        let warnings = |watch: Watch| watch.fields("type=Warning".to_owned());
        let events = self.watch(Api::EVENT, namespace, Need::Evidence, read_evidence, warnings);
        self.events.push(events);
    }

    fn watch<T: PartialEq + Send + Sync + 'static>(
        &mut self,
        api: Api,
        namespace: &str,
        need: Need,
        read: Read<T>,
        narrow: impl FnOnce(Watch) -> Watch,
    ) -> Arc<Store<T>> {
        let store = Store::new(read);
        let changed = self.changed.clone();
        store.subscribe(move |_| changed.notify_one());
        let source = Source { api, namespace: namespace.to_owned(), need, sink: store.clone(), state: store.states() };
        self.run(narrow(Watch::new(api, store.clone()).within(namespace)), source);
        store
    }

    fn run(&mut self, watch: Watch, source: Source) {
        let (client, changed, mut state) = (self.client.clone(), self.changed.clone(), source.state.clone());
        self.tasks.spawn(async move { watch.run(&client).await });
        self.tasks.spawn(async move {
            while state.changed().await.is_ok() {
                changed.notify_one();
            }
        });
        self.sources.push(source);
    }

    /// For an answer that would be wrong without the pods, and the ReplicaSets that lead to them.
    pub fn require_pods(&mut self) {
        let needed = self.sources.iter_mut().filter(|source| [Api::POD, Api::REPLICA_SET].contains(&source.api));
        needed.for_each(|source| source.need = Need::Required);
    }

    /// Waits for the first answer about each kind, and says what could not be seen.
    pub async fn load(&mut self) -> Result<(), Error> {
        loop {
            if let Some(error) = self.unlisted().find_map(|source| source.fatal("list")) {
                return Err(error);
            }
            let is_loaded = |feed: &Self| feed.unlisted().all(|source| source.state() != WatchState::Loading);
            if is_loaded(self) && !self.watch_nodes_if_needed() {
                break;
            }
            self.changed().await;
        }
        if let Some(leases) = &self.leases {
            leases.await_a_sign_of_life().await;
        }
        self.unlisted().filter_map(Source::blind_spot).for_each(output::note);
        Ok(())
    }

    fn unlisted(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(|source| !source.sink.is_filled())
    }

    /// Returns whether that watch has started just now.
    pub fn watch_nodes_if_needed(&mut self) -> bool {
        let is_kept_out = |pod: Arc<Pod>| pod.unscheduled.as_ref().is_some_and(|why| why.blames_unnamed_taints());
        let starts = self.nodes.is_none() && self.pods.iter().flat_map(|store| store.all()).any(is_kept_out);
        if starts {
            self.nodes = Some(self.watch(Api::NODE, "", Need::Detail, read, |watch| watch));
        }
        starts
    }

    /// Returns once something has changed since the last call.
    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    /// Why the records may be out of date, while a connection is lost. A right that is lost is an error.
    pub fn outage(&mut self) -> Result<Option<String>, Error> {
        let mut outage = None;
        for source in self.sources.iter().filter(|source| source.need == Need::Required || source.sink.is_filled()) {
            let is_warming_up = self.last_unreachable.is_some_and(|last| last.elapsed() < WARM_UP);
            match source.state() {
                WatchState::Unreachable(why) => (outage, self.last_unreachable) = (Some(why), Some(Instant::now())),
                WatchState::Forbidden(why) if is_warming_up && source.need == Need::Required => outage = Some(why),
                _ => source.fatal("watch").map_or(Ok(()), Err)?,
            }
        }
        Ok(outage)
    }

    /// A note for each kind that could be listed but may not be watched.
    pub fn unwatched(&self) -> impl Iterator<Item = String> {
        let listed = self.sources.iter().filter(|source| source.sink.is_filled());
        listed.filter(|source| matches!(source.state(), WatchState::Forbidden(_))).filter_map(Source::blind_spot)
    }

    pub fn snapshot(&self, age: Age) -> Snapshot {
        let mut snapshot = Snapshot::default();
        let departed = self.departed.lock();
        departed.ended_jobs.values().for_each(|job| snapshot.add_subject(Kind::Job, job.clone()));
        departed.failed_pods.values().for_each(|pod| snapshot.add_pod(pod.clone()));
        for (kind, store) in &self.subjects {
            records(store, age).into_iter().for_each(|subject| snapshot.add_subject(*kind, subject));
        }
        self.replica_sets.iter().flat_map(|store| records(store, age)).for_each(|set| snapshot.add_replica_set(set));
        self.pods.iter().flat_map(|store| records(store, age)).for_each(|pod| snapshot.add_pod(pod));
        self.events.iter().flat_map(|store| records(store, age)).for_each(|event| snapshot.add_event(event));
        snapshot.nodes = self.nodes.iter().flat_map(|store| records(store, age)).collect();
        let is_hidden = |source: &&Source| !source.sink.is_filled() || age.rules_out(&source.state());
        let hidden = self.sources.iter().filter(|source| source.api == Api::POD).filter(is_hidden);
        snapshot.hidden_pods = hidden.map(|source| source.namespace.clone()).collect();
        snapshot.leases = self.leases.clone();
        snapshot
    }
}

impl Source {
    fn state(&self) -> WatchState {
        self.state.borrow().clone()
    }

    fn fatal(&self, verb: &str) -> Option<Error> {
        let advice = match self.state() {
            _ if self.need != Need::Required => return None,
            WatchState::Forbidden(why) => why,
            WatchState::Unreachable(why) => format!("{why}; check --context and --kubeconfig"),
            WatchState::Loading | WatchState::Synced | WatchState::NotServed => return None,
        };
        Some(Error::message(format!("cannot {verb} {} {}: {advice}", self.api.plural, place(&self.namespace))))
    }

    fn blind_spot(&self) -> Option<String> {
        let (plural, place) = (self.api.plural, place(&self.namespace));
        match (self.state(), self.need) {
            (WatchState::NotServed, Need::Required) => {
                Some(format!("the cluster has no {} resource; is podtailor installed?", self.api.name))
            }
            (WatchState::Forbidden(why) | WatchState::Unreachable(why), Need::Evidence) => {
                Some(format!("cannot see {plural} {place}, so causes may be missing: {why}"))
            }
            (WatchState::Forbidden(why) | WatchState::Unreachable(why), Need::Required | Need::Optional) => {
                Some(format!("cannot see {plural} {place}, so they are left out: {why}"))
            }
            _ => None,
        }
    }
}

impl Departed {
    fn note_subject(&mut self, kind: Kind, change: &Change<Subject>) {
        let key = Key::of(kind, change.latest().meta());
        match change {
            Change::Deleted(subject) if matches!(&***subject, Subject::Workload(job) if job.ended().is_some()) => {
                self.ended_jobs.insert(key, Arc::clone(subject));
            }
            _ => drop(self.ended_jobs.remove(&key)),
        }
    }

    fn note_pod(&mut self, change: &Change<Pod>) {
        let Change::Deleted(pod) = *change else { return };
        let job = pod.meta.owner.as_ref().filter(|owner| &*owner.kind == "Job" && pod.phase == Phase::Failed);
        let Some(job) = job else { return };
        if self.failed_pods.get(&job.uid).is_none_or(|kept| kept.meta.created <= pod.meta.created) {
            self.failed_pods.insert(job.uid.clone(), pod.clone());
        }
    }
}

fn records<T: PartialEq + Send + Sync>(store: &Store<T>, age: Age) -> Vec<Arc<T>> {
    if age.rules_out(&store.state()) { Vec::new() } else { store.all() }
}

type Read<T> = fn(&Object) -> serde_json::Result<Option<T>>;

fn read<T: serde::de::DeserializeOwned>(object: &Object) -> serde_json::Result<Option<T>> {
    serde_json::from_str(object.json).map(Some)
}

fn read_workload(kind: record::Kind, object: &Object) -> serde_json::Result<Option<Subject>> {
    let workload = Workload::read(kind, &mut serde_json::Deserializer::from_str(object.json))?;
    Ok(Some(Subject::Workload(workload)))
}
