//! Watches the sources that policies copy, one watch for each. Only the leader does, so only it holds their content.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use crate::api::copies::{CopyEntry, CopyKind};
use crate::cluster::{Error, Failure, Sink, Store, Watch, WatchState, wait_until};
use crate::inventory::{CopySource, Key, SourceFault};
use crate::operator::context::Context;
use crate::operator::reconcile::controller::Queue;

const FIRST_LIST: Duration = Duration::from_secs(10);
/// A watch that no policy in force needs is kept for this long, since an edit that waits asks for it again.
const IDLE_LIFE: Duration = Duration::from_secs(60);

pub struct SourceWatches {
    context: Arc<Context>,
    /// Each is told of the policies whose source has changed.
    queues: [Queue; 2],
    watches: Mutex<HashMap<(CopyKind, Key), SourceWatch>>,
}

struct SourceWatch {
    store: Arc<Store<CopySource>>,
    users: Arc<Mutex<HashSet<Key>>>,
    last_asked_for: Instant,
    /// Dropping this ends the watch.
    _task: JoinSet<()>,
}

impl SourceWatches {
    pub fn new(context: &Arc<Context>, queues: [Queue; 2]) -> Self {
        Self { context: context.clone(), queues, watches: Mutex::default() }
    }

    /// Returns once it is known what the source holds. From then on, each change of it has `policy` reconciled.
    pub async fn follow(&self, policy: &Key, entry: &CopyEntry) -> Result<(), Error> {
        let store = {
            let mut watches = self.watches.lock();
            let watch = watches.entry(entry.place()).or_insert_with(|| self.start(entry));
            watch.users.lock().insert(policy.clone());
            watch.last_asked_for = Instant::now();
            watch.store.clone()
        };
        let is_known = || store.is_filled() || matches!(store.state(), WatchState::Forbidden(_));
        let listed = timeout(FIRST_LIST, wait_until(&*store, is_known)).await;
        listed.map_err(|late| Error { action: format!("read the source {entry}"), failure: Failure::from(late) })
    }

    /// For an entry that is being followed.
    pub fn get(&self, entry: &CopyEntry) -> Result<Arc<CopySource>, SourceFault> {
        let store =
            self.watches.lock().get(&entry.place()).map(|watch| watch.store.clone()).ok_or(SourceFault::Missing)?;
        match store.state() {
            WatchState::Forbidden(why) => Err(SourceFault::Unreadable(why)),
            _ => store.get(&entry.namespace, &entry.name).ok_or(SourceFault::Missing),
        }
    }

    pub fn drop_idle(&self) {
        let policies = self.context.policies.set();
        let in_force = policies.copying().flat_map(|policy| policy.all_copies());
        let in_force: HashSet<_> = in_force.map(|copy| copy.entry.place()).collect();
        self.watches
            .lock()
            .retain(|place, watch| in_force.contains(place) || watch.last_asked_for.elapsed() < IDLE_LIFE);
    }

    fn start(&self, entry: &CopyEntry) -> SourceWatch {
        let kind = entry.kind;
        let store = Store::new(move |object| CopySource::read(kind, object.json).map(Some));
        let users = Arc::new(Mutex::new(HashSet::<Key>::new()));
        let to_tell = users.clone();
        let queues = self.queues.clone();
        store.subscribe(move |_| {
            for policy in to_tell.lock().iter() {
                queues.iter().for_each(|queue| queue.trigger(policy.clone()));
            }
        });
        let watch = Watch::new(kind.kind(), store.clone()).within(&entry.namespace).named(&entry.name);
        let (runtime, client) = self.context.place_to_read(kind.kind());
        let mut task = JoinSet::new();
        task.spawn_on(async move { watch.run(&client).await }, &runtime);
        SourceWatch { store, users, last_asked_for: Instant::now(), _task: task }
    }
}
