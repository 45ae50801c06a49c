//! Runs a reconciler on the leader: many resources at once, each one at a time, each with its own backoff.
//!
//! The queue is kube-runtime's scheduler. Its `Controller` needs its own store and a stream for each trigger, which would
//! be a second cache, and cannot be kept warm on a standby.

use std::collections::HashMap;
use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::channel::mpsc;
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt};
use kube::Resource;
use kube_runtime::scheduler::{ScheduleRequest, scheduler};
use tokio::sync::SetOnce;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tracing::{Instrument, info_span, warn};

use super::cached::Cached;
use super::resource::Managed;
use crate::api::Kind;
use crate::cluster::{StoreChange, backoff};
use crate::inventory::Key;
use crate::operator::context::Context;

/// The pause between two reconciles of one resource. It gathers a burst of changes into one, and bounds a fight with
/// another controller.
const PAUSE: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// When to reconcile a resource again, if nothing triggers that sooner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    AwaitChange,
    After(Duration),
}

pub trait Reconciler: Send + Sync + 'static {
    type Resource: Managed;
    type Error: Display;
    /// It does not start before these have been listed.
    const NEEDS: &[Kind];
    /// So that one namespace's resources cannot take every turn, nor all be in memory at once.
    const AT_ONCE_IN_A_NAMESPACE: usize;

    /// Whether a change of the resource itself calls for a reconcile.
    fn minds(_old: &Self::Resource, _new: &Self::Resource) -> bool {
        true
    }

    /// Never called for a resource that is being deleted, or whose spec does not parse. An error is retried.
    fn reconcile(
        &self,
        resource: Arc<Cached<Self::Resource>>,
    ) -> impl Future<Output = Result<Next, Self::Error>> + Send;

    /// The resource is gone: drop whatever is remembered about it.
    fn forget(&self, _key: &Key) {}
}

/// Asks for reconciles. It never blocks, and on a standby it drops them: a new leader reconciles everything.
#[derive(Clone, Default)]
pub struct Queue(Arc<SetOnce<mpsc::UnboundedSender<ScheduleRequest<Key>>>>);

impl Queue {
    /// Lets a subscriber skip the work of finding what to trigger.
    pub fn is_active(&self) -> bool {
        self.0.get().is_some()
    }

    /// Returns once the controller runs.
    pub async fn activated(&self) {
        self.0.wait().await;
    }

    pub fn trigger(&self, key: Key) {
        self.trigger_after(key, Duration::ZERO);
    }

    /// Of several requests for one resource, only the earliest stands.
    pub fn trigger_after(&self, key: Key, delay: Duration) {
        if let Some((requests, run_at)) = self.0.get().zip(Instant::now().checked_add(delay)) {
            // It fails only once the controller has stopped.
            let _ = requests.unbounded_send(ScheduleRequest { message: key, run_at });
        }
    }
}

/// A reconciler with its types erased, so that the loop is compiled once.
pub struct Controller {
    kind_at: fn(&Key) -> Kind,
    needs: &'static [Kind],
    at_once_in_a_namespace: usize,
    context: Arc<Context>,
    queue: Queue,
    keys: fn(&Context) -> Vec<Key>,
    reconcile: Box<dyn Fn(Key) -> BoxFuture<'static, Attempt> + Send + Sync>,
}

enum Attempt {
    Done(Next),
    Failed(String),
    Gone,
}

/// How a resource's last reconciles went.
struct History {
    failures: u32,
    not_before: Instant,
}

impl Controller {
    /// Called on every replica, before the cache fills.
    pub fn new<R: Reconciler>(context: &Arc<Context>, queue: Queue, reconciler: R) -> Self {
        let reconciler = Arc::new(reconciler);
        for store in R::Resource::stores(&context.cache) {
            let own_changes = queue.clone();
            store.subscribe(move |change| match change {
                StoreChange::Changed { old, new } if !R::minds(old, new) => {}
                change => own_changes.trigger(change.latest().key()),
            });
        }
        let shared = context.clone();
        Self {
            kind_at: R::Resource::kind_at,
            needs: R::NEEDS,
            at_once_in_a_namespace: R::AT_ONCE_IN_A_NAMESPACE,
            context: context.clone(),
            queue,
            keys: |context| R::Resource::all(&context.cache).iter().map(|resource| resource.key()).collect(),
            reconcile: Box::new(move |key| reconcile(reconciler.clone(), shared.clone(), key).boxed()),
        }
    }

    fn trigger_all(&self) {
        (self.keys)(&self.context).into_iter().for_each(|key| self.queue.trigger(key));
    }

    /// Reconciles until it is dropped, which also stops the reconciles under way.
    pub async fn run(&self) {
        self.context.cache.listed(self.needs).await;
        let (sender, requests) = mpsc::unbounded();
        _ = self.queue.0.set(sender);
        self.trigger_all();

        let mut scheduler = pin!(scheduler(requests));
        let mut tasks = JoinSet::new();
        let mut running = HashMap::<Key, Instant>::new();
        let mut histories = HashMap::<Key, History>::new();
        loop {
            let has_room = running.len() < usize::from(self.context.settings.concurrency);
            let may_start = |key: &Key| {
                let beside =
                    running.keys().filter(|other| !key.namespace.is_empty() && other.namespace == key.namespace);
                !running.contains_key(key) && beside.count() < self.at_once_in_a_namespace
            };
            let due = async {
                // Even with no room the scheduler takes in requests, and so merges those for one resource.
                match has_room {
                    true => scheduler.as_mut().hold_unless(may_start).next().await,
                    false => scheduler.as_mut().hold().next().await,
                }
            };
            tokio::select! {
                Some(key) = due => {
                    let now = Instant::now();
                    match histories.get(&key).filter(|history| history.not_before > now) {
                        Some(history) => self.queue.trigger_after(key, history.not_before - now),
                        None => {
                            tasks.spawn_on(self.attempt(key.clone()), &self.context.background);
                            running.insert(key, now);
                        }
                    }
                }
                Some(Ok((key, outcome))) = tasks.join_next() => {
                    let took = running.remove(&key).map(|started| started.elapsed()).unwrap_or_default();
                    self.finish(key, outcome, took, &mut histories);
                }
            }
        }
    }

    fn attempt(&self, key: Key) -> impl Future<Output = (Key, Attempt)> + use<> {
        let span = info_span!("reconcile", kind = (self.kind_at)(&key).name, resource = %key);
        let work = AssertUnwindSafe((self.reconcile)(key.clone()).instrument(span)).catch_unwind();
        async move { (key, work.await.unwrap_or_else(|_| Attempt::Failed("an internal error; please report it".into()))) }
    }

    fn finish(&self, key: Key, outcome: Attempt, took: Duration, histories: &mut HashMap<Key, History>) {
        let earlier_failures = histories.remove(&key).map_or(0, |history| history.failures);
        let (failures, next) = match outcome {
            Attempt::Gone => return,
            Attempt::Done(next) => (0, next),
            Attempt::Failed(error) => {
                let failures = earlier_failures + 1;
                warn!(kind = (self.kind_at)(&key).name, resource = %key, failures, "reconcile failed: {error}");
                (failures, Next::After(backoff::delay(failures, LONGEST_RETRY)))
            }
        };
        self.context.metrics.reconciled((self.kind_at)(&key), if failures == 0 { "success" } else { "error" }, took);
        if let Next::After(delay) = next {
            self.queue.trigger_after(key.clone(), delay);
        }
        histories.insert(key, History { failures, not_before: Instant::now() + PAUSE });
    }
}

async fn reconcile<R: Reconciler>(reconciler: Arc<R>, context: Arc<Context>, key: Key) -> Attempt {
    let resource = R::Resource::cached(&context.cache, &key);
    // During a foreground deletion, a reconcile would make again what the garbage collector removes.
    let Some(resource) = resource.filter(|resource| resource.meta().deletion_timestamp.is_none()) else {
        reconciler.forget(&key);
        return Attempt::Gone;
    };
    let outcome = match resource.unreadable() {
        Some(why) => {
            context.report_unusable(&**resource, why).await.map(|_| Next::AwaitChange).map_err(|e| e.to_string())
        }
        None => reconciler.reconcile(resource).await.map_err(|error| error.to_string()),
    };
    outcome.map_or_else(Attempt::Failed, Attempt::Done)
}

#[cfg(test)]
mod tests;
