//! The watches that keep a command's records current. They read only the kinds and namespaces that the selection needs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::Client;
use tokio::sync::Notify;
use tokio::task::JoinSet;

use super::choice::OR_ONLY_WORKLOADS;
use super::plan::{self, Need};
use super::selection::place;
use super::{Judge, ObjectSelection};
use crate::api::{self, Kind, labels};
use crate::cli::{CommandError, output};
use crate::cluster::{Api, ContentJudge, Leases, Store, Watch, WatchState};
use crate::inventory::{Definition, Key, SlimPod};
use crate::readiness::is_built_in;

/// An API server that has just started refuses everyone but an administrator until it has loaded the roles.
const WARM_UP: Duration = Duration::from_secs(60);

pub struct Watches {
    pub judge: Judge,
    client: Client,
    running: Vec<RunningWatch>,
    changed: Arc<Notify>,
    last_unreachable: Option<Instant>,
    /// Dropping these ends the watches.
    tasks: JoinSet<()>,
}

struct RunningWatch {
    watch: Arc<Watch>,
    need: Need,
    /// Whether `--all-kinds=false` would do without it.
    can_be_left_out: bool,
}

impl Watches {
    /// Starts the watches, and waits for their first answers. A `content` judge is for an answer about the pods
    /// themselves, which would be wrong without the watches of pods and ReplicaSets.
    pub async fn start(
        client: Client,
        selection: &ObjectSelection,
        content: Option<ContentJudge>,
    ) -> Result<Self, CommandError> {
        let requires_pods = content.is_some();
        let mut judge = Judge::default();
        judge.content = content;
        selection.definitions.iter().for_each(|definition| judge.objects.define(definition.clone()));
        let mut watches = Self {
            judge,
            client,
            running: Vec::new(),
            changed: Arc::default(),
            last_unreachable: None,
            tasks: JoinSet::new(),
        };
        for (watch, need) in plan::watches(&mut watches.judge, selection) {
            if watch.kind.is_policy() && need == Need::Required && watches.judge.leases.is_none() {
                let leases = Store::new(|object| object.parse());
                watches.judge.leases = Some(Leases::new(leases.clone()));
                watches.run(Watch::new(Kind::LEASE, leases).labels(labels::OURS.to_owned()), Need::Detail);
            }
            watches.run(watch, need);
        }
        for running in &mut watches.running {
            running.can_be_left_out = selection.merely_holds(running.watch.kind);
            if requires_pods && matches!(running.watch.kind, Kind::POD | Kind::REPLICA_SET) {
                running.need = Need::Required;
            }
        }
        watches.load(selection).await?;
        Ok(watches)
    }

    fn run(&mut self, watch: Watch, need: Need) {
        let watch = Arc::new(watch);
        let client = self.client.clone();
        watch.each(|sink| sink.wake(self.changed.clone()));
        self.running.push(RunningWatch { watch: watch.clone(), need, can_be_left_out: false });
        self.tasks.spawn(async move { watch.run(&client).await });
    }

    /// Waits for the first answer about each kind, and says what could not be seen.
    async fn load(&mut self, selection: &ObjectSelection) -> Result<(), CommandError> {
        loop {
            if let Some(error) = self.unlisted().find_map(|running| running.fatal("list")) {
                return Err(error);
            }
            let have_answered = self.unlisted().all(|running| running.state() != WatchState::Loading);
            if have_answered && !self.watch_what_pods_wait_for() {
                break;
            }
            self.changed.notified().await;
        }
        self.read_definitions(selection).await;
        if let Some(leases) = &self.judge.leases {
            leases.await_a_sign_of_life().await;
        }
        self.unlisted().filter_map(RunningWatch::blind_spot).for_each(output::note);
        Ok(())
    }

    fn unlisted(&self) -> impl Iterator<Item = &RunningWatch> {
        self.running.iter().filter(|running| !running.is_filled())
    }

    /// Nodes and claims are read only once a pod waits for one, since a cluster can have thousands. Returns whether a
    /// watch has started just now.
    fn watch_what_pods_wait_for(&mut self) -> bool {
        let everywhere =
            self.running.iter().any(|running| running.watch.kind == Kind::POD && running.watch.namespace.is_empty());
        let now = Timestamp::now();
        let mut wanted = BTreeSet::new();
        for pod in self.judge.pods() {
            let namespace = if everywhere { "" } else { &pod.meta.namespace };
            wanted.extend(
                (pod.is_kept_out_by_a_taint() || may_be_on_a_lost_node(&pod, now)).then(|| (Kind::NODE, String::new())),
            );
            wanted.extend(pod.suspect_claims().first().map(|_| (Kind::CLAIM, namespace.to_owned())));
        }
        for RunningWatch { watch, .. } in &self.running {
            wanted.remove(&(watch.kind, watch.namespace.clone()));
        }
        for (kind, namespace) in &wanted {
            let watch = plan::feeding(&mut self.judge, *kind, namespace, false);
            self.run(watch, Need::Detail);
        }
        !wanted.is_empty()
    }

    /// Reads the definitions of custom kinds.
    async fn read_definitions(&self, selection: &ObjectSelection) {
        let api = Api::new(self.client.clone());
        let is_custom = |kind: Kind| Kind::known(kind.api_version, kind.name).is_none() && !is_built_in(kind);
        // Each kind gets one place where it is listed, with a name, since a role may be limited to that.
        let mut places = BTreeMap::new();
        for ((namespace, kind), names) in selection.places().into_iter().filter(|((_, kind), _)| is_custom(*kind)) {
            places.insert(kind, Key::new(namespace, names.first().copied().unwrap_or_default()));
        }
        join_all(places.iter().map(|(kind, key)| self.read_definition(&api, *kind, key))).await;
    }

    /// A user who may not read it still gets its printer columns, by asking for the objects at `key` as a table.
    async fn read_definition(&self, api: &Api, kind: Kind, key: &Key) {
        let objects = &self.judge.objects;
        match api.get(Kind::DEFINITION, &Key::cluster(&kind.resource())).await {
            Ok(found) => found.iter().for_each(|found| objects.define(Arc::new(Definition::of(found)))),
            Err(error) => {
                output::note(format!("cannot {}, so any rule on it is left out", error.action));
                // A definition from the input says more.
                if objects.definition(kind).is_none()
                    && let Ok(table) = api.table(kind, key).await
                {
                    objects.define(Arc::new(Definition::of_table(kind, &table)));
                }
            }
        }
    }

    /// Returns once something has changed since the last call. What may not be watched is stale from then on.
    pub async fn changed(&mut self) {
        self.watch_what_pods_wait_for();
        self.changed.notified().await;
        self.running.iter().for_each(|running| running.watch.each(|sink| sink.require_watch()));
    }

    /// Why the records may be out of date, while a connection is lost. A right that is lost is an error.
    pub fn outage(&mut self) -> Result<Option<String>, CommandError> {
        let mut outage = None;
        for running in self.running.iter().filter(|running| running.need == Need::Required || running.is_filled()) {
            let is_warming_up = self.last_unreachable.is_some_and(|last| last.elapsed() < WARM_UP);
            match running.state() {
                WatchState::Unreachable(why) => (outage, self.last_unreachable) = (Some(why), Some(Instant::now())),
                WatchState::Forbidden(why) if is_warming_up && running.need == Need::Required => outage = Some(why),
                _ => running.fatal("watch").map_or(Ok(()), Err)?,
            }
        }
        Ok(outage)
    }

    /// A note for each kind that could be listed but may not be watched.
    pub fn unwatched(&self) -> impl Iterator<Item = String> {
        let listed = self.running.iter().filter(|running| running.is_filled());
        let forbidden = listed.filter(|running| matches!(running.state(), WatchState::Forbidden(_)));
        forbidden.filter_map(RunningWatch::blind_spot)
    }
}

impl RunningWatch {
    fn state(&self) -> WatchState {
        self.watch.sink().state()
    }

    fn is_filled(&self) -> bool {
        self.watch.sink().is_filled()
    }

    fn fatal(&self, verb: &str) -> Option<CommandError> {
        let advice = match self.state() {
            _ if self.need != Need::Required => return None,
            WatchState::Forbidden(why) if self.can_be_left_out => format!("{why}; get that right{OR_ONLY_WORKLOADS}"),
            WatchState::Forbidden(why) => why,
            WatchState::Unreachable(why) => format!("{why}; check --context and --kubeconfig"),
            WatchState::Loading | WatchState::Synced | WatchState::NotServed => return None,
        };
        let Watch { kind, namespace, .. } = &*self.watch;
        Some(format!("cannot {verb} {} {}: {advice}", kind.plural, place(namespace)).into())
    }

    fn blind_spot(&self) -> Option<String> {
        let plural = self.watch.kind.plural;
        let place = place(&self.watch.namespace);
        match (self.state(), self.need) {
            (WatchState::NotServed, Need::Required) => {
                let maker = if self.watch.kind.group() == api::GROUP { "podtailor" } else { "its definition" };
                Some(format!("the cluster has no {} resource; is {maker} installed?", self.watch.kind.name))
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

/// Whether a pod has been unready for as long as Kubernetes takes to give up on a node, and has not crashed.
fn may_be_on_a_lost_node(pod: &SlimPod, now: Timestamp) -> bool {
    let is_old = pod.meta.created.is_some_and(|created| now.duration_since(created) > SignedDuration::from_secs(40));
    is_old
        && pod.unready_on().is_some()
        && !pod.shows_a_lost_node()
        && pod.containers.iter().all(|it| it.last_exit.is_none())
}
