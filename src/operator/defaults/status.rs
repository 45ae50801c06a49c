//! The PodDefaults controller.

mod accept;
mod observe;
mod publish;
mod triggers;
mod webhook;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;

use self::accept::Acceptance;
use self::publish::Publisher;
use super::context::Context;
use super::reconcile::controller::{Next, Queue, Reconciler};
use super::reconcile::resource::{Managed, Owner};
use crate::api::conditions::{self, READY};
use crate::api::poddefaults::WORKLOADS_HEALTHY;
use crate::api::{Kind, PodDefaults, PodDefaultsStatus};
use crate::cluster::{Error, backoff};
use crate::defaults::{AcceptedPolicy, status};
use crate::inventory::Key;

/// Counts change with every pod, so they are written no more often than this.
const COUNT_INTERVAL: Duration = Duration::from_secs(5);
/// No watch tells when someone else's object goes, a quota has room or a firewall opens.
const LONGEST_RETRY: Duration = Duration::from_secs(8);

pub struct PolicyReconciler {
    context: Arc<Context>,
    memories: Mutex<HashMap<Key, Memory>>,
}

/// What spares a policy's next reconcile some requests. A new leader starts without it.
#[derive(Default)]
struct Memory {
    uid: String,
    /// A generation whose template the API server rejected, and its words.
    rejected: Option<(i64, String)>,
    probe: webhook::Probe,
    /// The generation and the namespaces whose timeouts were last added up.
    timeouts_summed: u64,
    counts_written: Option<Instant>,
    /// Reconciles in a row that left something unpublished.
    setbacks: u32,
}

impl Reconciler for PolicyReconciler {
    type Resource = PodDefaults;
    type Error = Error;
    const NEEDS: &[Kind] = &[Kind::POLICY, Kind::NAMESPACE, Kind::WEBHOOK_CONFIGURATION, Kind::POD_TEMPLATE];

    fn new(context: Arc<Context>, queue: Queue) -> Self {
        triggers::subscribe(&context, &queue);
        Self { context, memories: Mutex::default() }
    }

    async fn reconcile(&self, policy: Arc<PodDefaults>) -> Result<Next, Error> {
        let owner = policy.owner();
        let remembered = self.memories.lock().remove(&owner.key).filter(|memory| memory.uid == owner.uid);
        let mut memory = remembered.unwrap_or_else(|| Memory { uid: owner.uid, ..Memory::default() });
        let next = reconcile(&self.context, policy, &mut memory).await;
        self.memories.lock().insert(owner.key, memory);
        next
    }

    fn forget(&self, key: &Key) {
        self.memories.lock().remove(key);
    }
}

async fn reconcile(context: &Arc<Context>, policy: Arc<PodDefaults>, memory: &mut Memory) -> Result<Next, Error> {
    context.adopt_orphans(&policy.owner()).await?;
    if policy.spec.suspend {
        return leave_as_it_is(context, policy, memory).await;
    }
    let (policy, setback, retry) = match accept::accept(context, &policy, memory).await? {
        Acceptance::Overtaken => return Ok(Next::AwaitChange),
        Acceptance::InForce(policy) => (policy, None, false),
        Acceptance::Refused(why) => (policy.clone(), Some(status::refused(&policy, &why)), false),
        Acceptance::Undecided(error) => (policy, Some(status::failed(error.to_string())), true),
    };
    // A bad edit leaves the last accepted generation in force, and its objects are still looked after.
    let Some(in_force) = AcceptedPolicy::in_force(&policy) else {
        if let Some(setback) = &setback {
            context.report(&*policy, &status::with_summary(&policy, setback, Timestamp::now())).await?;
        }
        return Ok(next(memory, retry, []));
    };

    // A status outlives its operator, and pods go without the policy until its configuration is back.
    if conditions::holds(policy.conditions(), READY, in_force.generation()) && webhook::is_missing(context, &in_force) {
        context.report(&*policy, &status::with_summary(&policy, &status::republishing(), Timestamp::now())).await?;
        return Ok(Next::AwaitChange);
    }
    let namespaces = observe::namespaces(context, &in_force);
    let census = observe::census(context, &policy, &in_force, &namespaces);
    let publisher = Publisher { context, owner: policy.owner(), policy: &in_force };
    let publication = publisher.publish(&namespaces, &census, memory).await;

    let now = Timestamp::now();
    let summary = setback.unwrap_or_else(|| publication.summary(&in_force));
    let mut status = status::observed(&policy, &summary, namespaces.len(), &census, now);
    if !context.cache.lacks(&observe::COUNTED).is_empty() {
        (status.pods, status.workloads) = (None, None);
        status.conditions.retain(|condition| condition.type_ != WORKLOADS_HEALTHY);
    }
    let counts_due = hold_back_counts(&mut status, &policy, memory);
    context.report(&*policy, &status).await?;

    let verdict_lapses = census.changes_at.and_then(|time| time.duration_since(now).try_into().ok());
    Ok(next(memory, retry || !publication.is_complete(), [counts_due, verdict_lapses]))
}

/// Objects with no accepted spec were restored from a backup that left out the status, so their policy was in force.
async fn leave_as_it_is(context: &Context, policy: Arc<PodDefaults>, memory: &mut Memory) -> Result<Next, Error> {
    let Owner { key, uid, .. } = policy.owner();
    let objects = context.cache.owned().map(|(_, store)| store.owned_by("", &key.name)).concat();
    let has_objects = objects.iter().any(|object| object.controller.as_ref().is_some_and(|(_, of)| *of == uid));
    if has_objects && policy.status.as_ref().is_none_or(|status| status.accepted_spec.is_none()) {
        match accept::accept(context, &policy, memory).await? {
            Acceptance::InForce(_) | Acceptance::Overtaken => return Ok(Next::AwaitChange),
            Acceptance::Undecided(error) => return Err(error),
            Acceptance::Refused(_) => {}
        }
    }
    context.report(&*policy, &status::suspended(&policy, Timestamp::now())).await?;
    Ok(Next::AwaitChange)
}

/// Keeps the counts as they are if they were written a moment ago, and says when they may be again.
fn hold_back_counts(status: &mut PodDefaultsStatus, policy: &PodDefaults, memory: &mut Memory) -> Option<Duration> {
    let before = policy.status.as_ref()?;
    if (before.pods, before.workloads) == (status.pods, status.workloads) {
        return None;
    }
    let due = memory.counts_written.and_then(|written| COUNT_INTERVAL.checked_sub(written.elapsed()));
    if due.is_none() || before.pods.is_none() {
        memory.counts_written = Some(Instant::now());
        return None;
    }
    (status.pods, status.workloads) = (before.pods, before.workloads);
    due
}

fn next<const N: usize>(memory: &mut Memory, retry: bool, delays: [Option<Duration>; N]) -> Next {
    memory.setbacks = if retry { memory.setbacks + 1 } else { 0 };
    let retry = retry.then(|| backoff::delay(memory.setbacks, LONGEST_RETRY));
    delays.into_iter().flatten().chain(retry).min().map_or(Next::AwaitChange, Next::After)
}
