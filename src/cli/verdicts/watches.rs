//! The watches that keep a command's records current. They read only the kinds and namespaces that the selection needs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::task::JoinSet;

use super::selection::place;
use super::{Judge, Selection};
use crate::api::{Kind, labels};
use crate::cli::{Error, output};
use crate::cluster::{ContentJudge, Leases, Store, Watch, WatchState};

/// An API server that has just started refuses everyone but an administrator until it has loaded the roles.
const WARM_UP: Duration = Duration::from_secs(60);

pub struct Watches {
    pub judge: Judge,
    client: kube::Client,
    sources: Vec<Source>,
    changed: Arc<Notify>,
    last_unreachable: Option<Instant>,
    /// Dropping these ends the watches.
    tasks: JoinSet<()>,
}

struct Source {
    watch: Arc<Watch>,
    need: Need,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    /// There is no answer without it.
    Required,
    /// Causes come from it.
    Evidence,
    /// Our own resources that nobody named: the Deployments are judged anyway.
    Optional,
    /// Without it, the message itself says how to find out more.
    Detail,
}

impl Watches {
    pub fn start(client: kube::Client, selection: &Selection, content: Option<ContentJudge>) -> Self {
        let mut judge = Judge::default();
        judge.content = content;
        let mut watches = Self {
            judge,
            client,
            sources: Vec::new(),
            changed: Arc::default(),
            last_unreachable: None,
            tasks: JoinSet::new(),
        };
        for ((namespace, kind), names) in selection.places() {
            let watch = watches.judge.workloads_in(namespace).watch(kind);
            let watch = watch.unwrap_or_else(|| Watch::new(kind, watches.judge.resources_in(namespace, kind).clone()));
            let watch = match (&names[..], selection) {
                // A role that is limited to one name allows this, and nothing wider.
                ([name], _) => watch.fields(format!("metadata.name={name}")),
                (_, Selection::Matching { selector: Some(labels), .. }) => watch.labels(labels.to_string()),
                _ => watch,
            };
            let is_optional = matches!(kind, Kind::ENVIRONMENT | Kind::TEAM_POLICY) && names.is_empty();
            watches.run(watch.within(namespace), if is_optional { Need::Optional } else { Need::Required });
            let evidence: &[Kind] = match kind {
                Kind::DEPLOYMENT => &[Kind::REPLICA_SET, Kind::POD, Kind::EVENT],
                Kind::ENVIRONMENT | Kind::POLICY | Kind::TEAM_POLICY => &[],
                _ => &[Kind::POD, Kind::EVENT],
            };
            evidence.iter().for_each(|kind| _ = watches.watch_evidence(*kind, namespace, Need::Evidence));
            if kind.is_policy() && !is_optional && watches.judge.leases.is_none() {
                let leases = Store::new(|object| object.parse());
                watches.judge.leases = Some(Leases::new(leases.clone()));
                watches.run(Watch::new(Kind::LEASE, leases).labels(labels::OURS.to_owned()), Need::Detail);
            }
        }
        watches
    }

    /// Returns whether that watch has started just now.
    fn watch_evidence(&mut self, kind: Kind, namespace: &str, need: Need) -> bool {
        let is_new =
            !self.sources.iter().any(|source| source.watch.kind == kind && source.watch.namespace == namespace);
        if let Some(watch) = self.judge.workloads_in(namespace).watch(kind).filter(|_| is_new) {
            self.run(watch.within(namespace), need);
        }
        is_new
    }

    fn run(&mut self, watch: Watch, need: Need) {
        let (watch, client) = (Arc::new(watch), self.client.clone());
        watch.sink().wake(self.changed.clone());
        self.sources.push(Source { watch: watch.clone(), need });
        self.tasks.spawn(async move { watch.run(&client).await });
    }

    /// For an answer that would be wrong without the pods, and the ReplicaSets that lead to them.
    pub fn require_pods(&mut self) {
        let needed =
            self.sources.iter_mut().filter(|source| matches!(source.watch.kind, Kind::POD | Kind::REPLICA_SET));
        needed.for_each(|source| source.need = Need::Required);
    }

    /// Waits for the first answer about each kind, and says what could not be seen.
    pub async fn load(&mut self) -> Result<(), Error> {
        loop {
            if let Some(error) = self.unlisted().find_map(|source| source.fatal("list")) {
                return Err(error);
            }
            if self.unlisted().all(|source| source.state() != WatchState::Loading) && !self.watch_nodes_if_needed() {
                break;
            }
            self.changed.notified().await;
        }
        if let Some(leases) = &self.judge.leases {
            leases.await_a_sign_of_life().await;
        }
        self.unlisted().filter_map(Source::blind_spot).for_each(output::note);
        Ok(())
    }

    fn unlisted(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(|source| !source.is_filled())
    }

    /// Only then, since a cluster can have thousands.
    fn watch_nodes_if_needed(&mut self) -> bool {
        self.judge.pods().any(|pod| pod.is_kept_out_by_a_taint()) && self.watch_evidence(Kind::NODE, "", Need::Detail)
    }

    /// Returns once something has changed since the last call. What may not be watched is stale from then on.
    pub async fn changed(&mut self) {
        self.changed.notified().await;
        self.watch_nodes_if_needed();
        self.sources.iter().for_each(|source| source.watch.sink().require_watch());
    }

    /// Why the records may be out of date, while a connection is lost. A right that is lost is an error.
    pub fn outage(&mut self) -> Result<Option<String>, Error> {
        let mut outage = None;
        for source in self.sources.iter().filter(|source| source.need == Need::Required || source.is_filled()) {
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
        let listed = self.sources.iter().filter(|source| source.is_filled());
        listed.filter(|source| matches!(source.state(), WatchState::Forbidden(_))).filter_map(Source::blind_spot)
    }
}

impl Source {
    fn state(&self) -> WatchState {
        self.watch.sink().state()
    }

    fn is_filled(&self) -> bool {
        self.watch.sink().is_filled()
    }

    fn fatal(&self, verb: &str) -> Option<Error> {
        let advice = match self.state() {
            _ if self.need != Need::Required => return None,
            WatchState::Forbidden(why) => why,
            WatchState::Unreachable(why) => format!("{why}; check --context and --kubeconfig"),
            WatchState::Loading | WatchState::Synced | WatchState::NotServed => return None,
        };
        Some(Error::message(format!(
            "cannot {verb} {} {}: {advice}",
            self.watch.kind.plural,
            place(&self.watch.namespace)
        )))
    }

    fn blind_spot(&self) -> Option<String> {
        let (plural, place) = (self.watch.kind.plural, place(&self.watch.namespace));
        match (self.state(), self.need) {
            (WatchState::NotServed, Need::Required) => {
                Some(format!("the cluster has no {} resource; is podtailor installed?", self.watch.kind.name))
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
