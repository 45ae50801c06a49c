//! The dependencies that the cache does not hold: other kinds than workloads, and whatever a `readyWhen` reads.
//!
//! A kind is watched in a namespace for as long as an Environment there depends on it, so a cluster in which none does
//! pays nothing.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use crate::api::conditions::INVALID_SPEC;
use crate::api::environment::Dependency;
use crate::api::{Catalog, Environment, Kind};
use crate::cluster::{Delivery, Error, ObjectStores, RawObject, Watch, WatchState, wait_until};
use crate::environment::dependencies;
use crate::inventory::{AnyObject, Definition, Key};
use crate::operator::context::Context;
use crate::operator::reconcile::controller::Queue;
use crate::operator::reconcile::resource::Managed;
use crate::readiness::{ReadyState, Verdict};

/// The cluster's kinds and their definitions are not watched, and are asked for at most this often.
pub(super) const RECHECK: Duration = Duration::from_secs(10);

/// How long a reconcile waits for a new watch, so that its first status says more than that.
const FIRST_LIST: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Followed {
    pub objects: ObjectStores,
    queue: Queue,
    /// By kind and namespace.
    watches: Mutex<HashMap<(Kind, String), Running>>,
    catalog: Mutex<Catalog>,
    /// Held while asking, so that a reconcile never goes on with an answer that is still on its way.
    asked: tokio::sync::Mutex<LookupTimes>,
}

/// When the catalog was read, under None, and each kind's definition.
type LookupTimes = HashMap<Option<Kind>, Instant>;

struct Running {
    watch: Arc<Watch>,
    users: Arc<Mutex<BTreeSet<Key>>>,
    /// Dropping these ends the watch.
    _tasks: JoinSet<()>,
}

/// Whether the operator's cache is enough to judge the dependency.
pub(super) fn is_cached(dependency: &Dependency) -> bool {
    dependency.ready_when.is_none() && dependency.known_kind().is_some_and(|kind| Kind::WORKLOADS.contains(&kind))
}

impl Followed {
    pub fn new(queue: Queue) -> Self {
        Self { queue, ..Self::default() }
    }

    /// Watches what the Environment needs, and no longer what it does not.
    pub async fn follow(&self, context: &Context, environment: &Environment) -> Result<(), Error> {
        let mut kinds = BTreeSet::new();
        for dependency in environment.spec.depends_on.iter().filter(|it| !is_cached(it)) {
            if dependency.known_kind().is_none() {
                self.learn_kind(context, dependency).await?;
            }
            kinds.extend(self.kind(context, environment, dependency).ok());
        }
        if kinds.contains(&Kind::SERVICE) {
            kinds.insert(Kind::ENDPOINT_SLICE);
        }
        let key = environment.key();
        self.keep_only(&key, &kinds);
        let watches = Vec::from_iter(kinds.into_iter().map(|kind| self.join(context, &key, kind)));
        let deadline = Instant::now() + FIRST_LIST;
        for sink in watches.iter().map(|watch| watch.sink()) {
            _ = timeout_at(deadline, wait_until(sink, || sink.state() != WatchState::Loading)).await;
        }
        Ok(())
    }

    pub fn keep_only(&self, user: &Key, kinds: &BTreeSet<Kind>) {
        self.watches.lock().retain(|(kind, namespace), running| {
            let mut users = running.users.lock();
            if !kinds.contains(kind) && users.remove(user) && users.is_empty() {
                self.objects.drop_store(*kind, namespace);
            }
            !users.is_empty()
        });
    }

    /// The kind to read, or the verdict on an entry for which nothing is read.
    pub fn kind(
        &self,
        context: &Context,
        environment: &Environment,
        dependency: &Dependency,
    ) -> Result<Kind, Box<Verdict>> {
        if let Some((_, message)) = dependencies::fault(environment, dependency) {
            return Err(Verdict::new(ReadyState::Failed, INVALID_SPEC, &message).into());
        }
        let kind = self.served(dependency).ok_or_else(|| not_served(dependency))?;
        dependencies::refusal(kind, &context.settings.dependency_kinds).map_or(Ok(kind), |refusal| Err(refusal.into()))
    }

    /// The error is the verdict when it cannot be told whether the object exists.
    pub fn find(
        &self,
        kind: Kind,
        namespace: &str,
        dependency: &Dependency,
    ) -> Result<Option<Arc<AnyObject>>, Box<Verdict>> {
        let state = self.watch(kind, namespace).map(|watch| (watch.sink().state(), watch.sink().is_filled()));
        match state {
            Some((WatchState::NotServed, _)) => Err(not_served(dependency)),
            Some((WatchState::Forbidden(why), _)) => {
                let message = format!("the operator's role does not let it watch {}: {why}", kind.resource());
                Err(Verdict::new(ReadyState::Unknown, "Forbidden", &message).into())
            }
            Some((_, true)) => Ok(self.objects.get(kind, namespace, &dependency.name)),
            _ => Err(Verdict::new(ReadyState::Progressing, "Reconciling", "the operator has not seen it yet").into()),
        }
    }

    /// Takes in the answer to a request, which may be ahead of the watch.
    pub fn absorb(&self, kind: Kind, namespace: &str, answer: &Value) {
        let json = answer.to_string();
        if let Some((watch, object)) = self.watch(kind, namespace).zip(RawObject::read(&json).ok()) {
            watch.sink().put(&object, Delivery::Answer);
        }
    }

    fn watch(&self, kind: Kind, namespace: &str) -> Option<Arc<Watch>> {
        self.watches.lock().get(&(kind, namespace.to_owned())).map(|running| running.watch.clone())
    }

    fn served(&self, dependency: &Dependency) -> Option<Kind> {
        self.catalog.lock().of(dependency.api_version(), &dependency.kind)
    }

    async fn learn_kind(&self, context: &Context, dependency: &Dependency) -> Result<(), Error> {
        let mut asked = self.asked.lock().await;
        let is_due = |last: Option<&Instant>| last.is_none_or(|last| last.elapsed() >= RECHECK);
        if is_due(asked.get(&None)) {
            let catalog = context.api.catalog().await?;
            *self.catalog.lock() = catalog;
            asked.insert(None, Instant::now());
        }
        let is_allowed = |kind: &Kind| dependencies::refusal(*kind, &context.settings.dependency_kinds).is_none();
        if let Some(kind) = self.served(dependency).filter(|kind| is_allowed(kind) && is_due(asked.get(&Some(*kind)))) {
            match context.api.get(Kind::DEFINITION, &Key::cluster(&kind.resource())).await {
                Ok(found) => found.iter().for_each(|found| self.objects.define(Arc::new(Definition::of(found)))),
                // As for the command line, whoever may not read it gets a verdict without it.
                Err(error) if error.failure.code() == Some(403) => {}
                Err(error) => return Err(error),
            }
            asked.insert(Some(kind), Instant::now());
        }
        Ok(())
    }

    fn join(&self, context: &Context, user: &Key, kind: Kind) -> Arc<Watch> {
        let mut watches = self.watches.lock();
        let running =
            watches.entry((kind, user.namespace.clone())).or_insert_with(|| self.start(context, kind, &user.namespace));
        running.users.lock().insert(user.clone());
        running.watch.clone()
    }

    fn start(&self, context: &Context, kind: Kind, namespace: &str) -> Running {
        let watch = Arc::new(Watch::new(kind, self.objects.store(kind, namespace)).within(namespace));
        let changed = Arc::new(Notify::new());
        let users = Arc::new(Mutex::new(BTreeSet::<Key>::new()));
        watch.sink().wake(changed.clone());

        let mut tasks = JoinSet::new();
        let runner = watch.clone();
        let client = context.api.client().clone();
        tasks.spawn(async move { runner.run(&client).await });
        let queue = self.queue.clone();
        let to_tell = users.clone();
        tasks.spawn(async move {
            loop {
                changed.notified().await;
                to_tell.lock().iter().for_each(|user| queue.trigger(user.clone()));
            }
        });
        Running { watch, users, _tasks: tasks }
    }
}

fn not_served(dependency: &Dependency) -> Box<Verdict> {
    let message = format!(
        "the cluster has no kind {} in {}; install its definition, or correct the entry",
        dependency.kind,
        dependency.api_version()
    );
    Verdict::new(ReadyState::Progressing, "KindNotServed", &message).into()
}
