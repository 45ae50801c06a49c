//! Runs a reconciler on the leader: many resources at once, each one at a time, each with its own backoff.
//!
//! The queue is kube-runtime's scheduler. Its `Controller` needs its own store and a stream for each trigger, which
//! would be a second cache, and cannot be kept warm on a standby.

use std::collections::HashMap;

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::channel::mpsc;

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
use crate::cluster::{Error, StoreChange, backoff};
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

    /// The controller does not start before these kinds have been listed.
    const NEEDS: &[Kind];
    /// With this limit, one namespace's resources cannot take every turn, nor all be in memory at once.
    const AT_ONCE_IN_A_NAMESPACE: usize;

    /// Whether a change of the resource itself calls for a reconcile.
    fn minds(_old: &Self::Resource, _new: &Self::Resource) -> bool {
        true
    }

    /// Never called for a resource that is being deleted, or whose spec does not parse. An error is retried.
    fn reconcile(&self, resource: Arc<Cached<Self::Resource>>) -> impl Future<Output = Result<Next, Error>> + Send;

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

pub struct Controller<R> {
    context: Arc<Context>,
    queue: Queue,
    reconciler: Arc<R>,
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

impl<R: Reconciler> Controller<R> {
    /// Called on every replica, before the cache fills.
    pub fn new(context: &Arc<Context>, queue: Queue, reconciler: R) -> Self {
        for store in R::Resource::stores(&context.cache) {
            let own_changes = queue.clone();
            store.subscribe(move |change| match change {
                StoreChange::Changed { old, new } if !R::minds(old, new) => {}
                change => own_changes.trigger(change.latest().key()),
            });
        }
        Self { context: context.clone(), queue, reconciler: Arc::new(reconciler) }
    }

    /// Reconciles until it is dropped, which also stops the reconciles under way.
    pub async fn run(&self) {
        self.context.cache.listed(R::NEEDS).await;
        let (sender, requests) = mpsc::unbounded();
        _ = self.queue.0.set(sender);
        R::Resource::all(&self.context.cache).iter().for_each(|resource| self.queue.trigger(resource.key()));

        let mut scheduler = pin!(scheduler(requests));
        let mut tasks = JoinSet::new();
        let mut running = HashMap::<Key, Instant>::new();
        let mut histories = HashMap::<Key, History>::new();
        loop {
            let has_room = running.len() < usize::from(self.context.settings.concurrency);
            let may_start = |key: &Key| {
                let beside =
                    running.keys().filter(|other| !key.namespace.is_empty() && other.namespace == key.namespace);
                !running.contains_key(key) && beside.count() < R::AT_ONCE_IN_A_NAMESPACE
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

    fn attempt(&self, key: Key) -> impl Future<Output = (Key, Attempt)> + use<R> {
        let span = info_span!("reconcile", kind = R::Resource::kind_at(&key).name, resource = %key);
        let work = reconcile(self.reconciler.clone(), self.context.clone(), key.clone());
        let work = AssertUnwindSafe(work.instrument(span)).catch_unwind();
        async move { (key, work.await.unwrap_or_else(|_| Attempt::Failed("an internal error; please report it".into()))) }
    }

    fn finish(&self, key: Key, outcome: Attempt, took: Duration, histories: &mut HashMap<Key, History>) {
        let earlier_failures = histories.remove(&key).map_or(0, |history| history.failures);
        let (failures, next) = match outcome {
            Attempt::Gone => return,
            Attempt::Done(next) => (0, next),
            Attempt::Failed(error) => {
                let failures = earlier_failures + 1;
                warn!(kind = R::Resource::kind_at(&key).name, resource = %key, failures, "reconcile failed: {error}");
                (failures, Next::After(backoff::delay(failures, LONGEST_RETRY)))
            }
        };
        self.context.metrics.reconciled(
            R::Resource::kind_at(&key),
            if failures == 0 { "success" } else { "error" },
            took,
        );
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
        Some(why) => context.report_unusable(&**resource, why).await.map(|_| Next::AwaitChange),
        None => reconciler.reconcile(resource).await,
    };
    outcome.map_or_else(|error| Attempt::Failed(error.to_string()), Attempt::Done)
}

#[cfg(test)]
mod tests;
