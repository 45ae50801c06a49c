//! Accepts a policy's generations, and sums up in its status what the other parts report.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::Instant;
use tracing::warn;

use super::accept::{self, Acceptance};
use super::configurations::Configurations;
use super::counting::Counting;
use super::reports::Reports;
use super::{LONGEST_RETRY, NEEDS, restarts, rollouts};
use crate::api::conditions::{self, Phase, READY, Summary};
use crate::api::poddefaults::WORKLOADS_HEALTHY;
use crate::api::{Kind, PodDefaults, PodDefaultsStatus};
use crate::cluster::{Error, StoreChange, backoff};
use crate::fleet::rollout::{RolloutPlan, remark};
use crate::fleet::status::{self, Publication};
use crate::inventory::Key;
use crate::operator::context::Context;
use crate::operator::reconcile::cached::Cached;
use crate::operator::reconcile::controller::{Next, Queue, Reconciler};
use crate::operator::reconcile::report::StatusWrite;
use crate::operator::reconcile::resource::Managed;
use crate::policy::{AcceptedPolicy, teams};

/// Counts change with every pod, so they are written no more often than this.
const COUNT_INTERVAL: Duration = Duration::from_secs(5);

pub struct Reporter {
    context: Arc<Context>,
    configurations: Arc<Configurations>,
    templates: Arc<Reports<Publication>>,
    counting: Arc<Counting>,
    memories: Mutex<HashMap<Key, PolicyMemory>>,
    turns: rollouts::RolloutTurns,
}

/// What spares a policy's next reconcile some requests. A new leader starts without it.
#[derive(Default)]
pub struct PolicyMemory {
    uid: String,
    /// A generation that was refused, and why.
    pub refused: Option<(i64, String)>,
    newest_outdated: Option<Timestamp>,
    counts_written: Option<Instant>,
    /// Reconciles in a row that could not ask the API server about the template.
    setbacks: u32,
    rollout: rollouts::RolloutMemory,
}

impl Reconciler for Reporter {
    type Resource = PodDefaults;
    type Error = Error;
    const NEEDS: &[Kind] = NEEDS;
    const AT_ONCE_IN_A_NAMESPACE: usize = 1;

    async fn reconcile(&self, policy: Arc<Cached<PodDefaults>>) -> Result<Next, Error> {
        if let Some(obstacle) = self.obstacle(&policy) {
            self.context.report(&**policy, &status::barred(&policy, &obstacle, Timestamp::now())).await?;
            return Ok(Next::AwaitChange);
        }
        let owner = policy.owner();
        let remembered = self.memories.lock().remove(&owner.key).filter(|memory| memory.uid == owner.uid);
        let mut memory = remembered.unwrap_or_else(|| PolicyMemory { uid: owner.uid, ..PolicyMemory::default() });
        let again = match policy.spec.suspend {
            true => self.leave_as_it_is(policy, &mut memory).await.map(|()| None),
            false => self.accept_and_report(policy, &mut memory).await,
        };
        self.memories.lock().insert(owner.key, memory);
        Ok(again?.map_or(Next::AwaitChange, Next::After))
    }

    fn forget(&self, key: &Key) {
        self.memories.lock().remove(key);
        self.counting.tallies.forget(key);
        self.counting.missed.forget(key);
    }
}

impl Reporter {
    pub fn new(
        context: &Arc<Context>,
        configurations: Arc<Configurations>,
        templates: Arc<Reports<Publication>>,
        counting: Arc<Counting>,
    ) -> Self {
        Self {
            context: context.clone(),
            configurations,
            templates,
            counting,
            memories: Mutex::default(),
            turns: rollouts::RolloutTurns::default(),
        }
    }

    fn obstacle(&self, policy: &PodDefaults) -> Option<Summary> {
        let namespace = policy.team()?;
        teams::out_of_reach(self.context.policies.installation(), namespace).or_else(|| {
            let all = self.context.cache.team_policies.in_namespace(namespace);
            let mut unplaced = teams::without_a_place(all.iter().map(|it| applicant(it))).into_iter();
            unplaced.find(|(other, _)| other.metadata.name == policy.metadata.name).map(|(_, why)| why)
        })
    }

    /// Says when to look again.
    async fn accept_and_report(
        &self,
        policy: Arc<Cached<PodDefaults>>,
        memory: &mut PolicyMemory,
    ) -> Result<Option<Duration>, Error> {
        let acceptance = accept::accept(&self.context, &policy, memory).await?;
        memory.setbacks = if matches!(acceptance, Acceptance::Undecided(_)) { memory.setbacks + 1 } else { 0 };
        let retry = (memory.setbacks > 0).then(|| backoff::delay(memory.setbacks, LONGEST_RETRY));
        let (policy, setback) = match acceptance {
            Acceptance::Overtaken => return Ok(None),
            Acceptance::InForce(policy) => (policy, None),
            Acceptance::Refused(why) => (policy.clone(), Some(status::refused(&policy, &why))),
            Acceptance::Undecided(error) => (policy, Some(status::failed(error.to_string()))),
        };
        let (context, now) = (&*self.context, Timestamp::now());
        let Some(in_force) = AcceptedPolicy::in_force(&policy) else {
            if let Some(setback) = setback {
                context.report(&**policy, &status::with_summary(&policy, &setback, now)).await?;
            }
            return Ok(retry);
        };
        let is_served = self.configurations.reports.on(&in_force).is_some_and(|report| report.is_complete());
        let reported = rollouts::Prerequisites { is_served, is_counted: self.counting.is_complete(&in_force) };
        let step = self.turns.step(context, &policy, &in_force, reported, &mut memory.rollout).await?;
        let plan = step.as_ref().map(|step| &step.plan);
        let (status, counts_due) = self.sum_up(&policy, &in_force, setback, plan, memory);
        let status = status.or_else(|| policy.status.clone()).unwrap_or_default();
        let (rollout, missed) = (plan.map(|plan| plan.status.clone()), self.counting.missed.newest(&policy.key()));
        let written = context
            .report(&**policy, &status::with_progress(status, rollout, is_served.then_some(now), missed))
            .await?;
        let Some(rollouts::RolloutStep { plan, subjects, again, turn }) = step else {
            return Ok(retry.into_iter().chain(counts_due).min());
        };
        drop(turn);
        if written != StatusWrite::Stale {
            restarts::carry_out(context, in_force.name(), &subjects, &plan.actions)
                .await
                .unwrap_or_else(|error| warn!("{error}"));
        }
        Ok([retry, counts_due, again].into_iter().flatten().min())
    }

    /// No status while there is nothing new to say, as when a new leader has not looked yet.
    fn sum_up(
        &self,
        policy: &PodDefaults,
        in_force: &AcceptedPolicy,
        setback: Option<Summary>,
        plan: Option<&RolloutPlan>,
        memory: &mut PolicyMemory,
    ) -> (Option<PodDefaultsStatus>, Option<Duration>) {
        let now = Timestamp::now();
        let only =
            |summary: Option<Summary>| (summary.map(|summary| status::with_summary(policy, &summary, now)), None);
        let of_rollout = plan.and_then(|plan| plan.summary.clone());
        let setback = setback.or_else(|| of_rollout.clone().filter(|summary| summary.phase == Phase::Stalled));
        // A status outlives its operator, and pods go without the policy until its configuration is back.
        let is_missing = self.configurations.is_missing(in_force);
        // Asked before the tally is read, which is then at least as new.
        let (is_counted, is_rereading) = (self.counting.is_complete(in_force), self.counting.is_rereading(in_force));
        let webhook = self.configurations.reports.on(in_force).filter(|report| !is_missing || !report.is_complete());
        let (templates, tally) = (self.templates.on(in_force), self.counting.tallies.on(in_force));
        let (Some(webhook), Some(templates), Some(tally)) = (webhook.clone(), templates, tally) else {
            let was_ready = conditions::holds(policy.conditions(), READY, in_force.generation());
            let fault = webhook.filter(|report| !report.is_complete()).map(|report| report.summary(in_force));
            return only(setback.or(fault).or((is_missing && was_ready).then(status::republishing)).or(of_rollout));
        };
        // A new pod without this revision may have been missed. Under `Fail` there is none, but a workload that says so.
        if webhook.is_complete() && (tally.newest_outdated > memory.newest_outdated || tally.blaming_the_webhook > 0) {
            memory.newest_outdated = tally.newest_outdated;
            self.configurations.doubt(in_force);
        }
        let publication = templates.and(webhook);
        let mut summary = setback
            .or(of_rollout.filter(|_| publication.is_complete()))
            .unwrap_or_else(|| publication.summary(in_force));
        summary
            .message
            .extend(plan.filter(|_| summary.phase == Phase::Ready).map(|plan| remark(in_force, &plan.status)));
        let mut status = status::observed(policy, &summary, publication.namespaces, &tally, now);
        if !is_counted {
            (status.pods, status.workloads) = (None, None);
            status.conditions.retain(|condition| condition.type_ != WORKLOADS_HEALTHY);
        }
        let counts_due = hold_back_counts(&mut status, policy, memory);
        (Some(status), counts_due.or(is_rereading.then_some(Duration::from_secs(1))))
    }

    /// Objects with no accepted spec were restored from a backup that left out the status, so their policy was in force.
    async fn leave_as_it_is(&self, policy: Arc<Cached<PodDefaults>>, memory: &mut PolicyMemory) -> Result<(), Error> {
        let (context, owner) = (&*self.context, policy.owner());
        context.adopt_orphans(&owner).await?;
        let objects =
            context.cache.owned().map(|(_, store)| store.owned_by(&owner.key.namespace, &owner.key.name)).concat();
        let has_objects =
            objects.iter().any(|object| object.controller.as_ref().is_some_and(|(_, uid)| *uid == owner.uid));
        if has_objects && policy.status.as_ref().is_none_or(|status| status.accepted_spec.is_none()) {
            match accept::accept(context, &policy, memory).await? {
                Acceptance::InForce(_) | Acceptance::Overtaken => return Ok(()),
                Acceptance::Undecided(error) => return Err(error),
                Acceptance::Refused(_) => {}
            }
        }
        // Whoever sees `Suspended` may edit the policy's own configuration, so it must have moved there.
        if AcceptedPolicy::in_force(&policy).is_none_or(|in_force| self.configurations.reports.on(&in_force).is_some())
        {
            context.report(&**policy, &status::suspended(&policy, Timestamp::now())).await?;
        }
        Ok(())
    }
}

/// A place that one of a full namespace's policies gives up or takes concerns the others.
pub fn follow_places(context: &Context, queue: Queue) {
    let store = Arc::downgrade(&context.cache.team_policies);
    context.cache.team_policies.subscribe(move |change| {
        let has_moved = match change {
            StoreChange::Changed { old, new } => applicant(old).claim() != applicant(new).claim(),
            StoreChange::Added(_) => false,
            StoreChange::Deleted(_) => true,
        };
        let Some(store) = store.upgrade().filter(|_| has_moved && queue.is_active()) else { return };
        let all = store.in_namespace(&change.latest().key().namespace);
        let unplaced = teams::without_a_place(all.iter().map(|it| applicant(it)));
        let unplaced = HashSet::<_>::from_iter(unplaced.iter().map(|(policy, _)| &policy.metadata.name));
        for policy in all.iter().filter(|it| teams::lacks_a_place(it) != unplaced.contains(&it.metadata.name)) {
            queue.trigger(policy.key());
        }
    });
}

fn applicant(policy: &Cached<PodDefaults>) -> teams::Applicant<'_> {
    teams::Applicant { policy, spec: policy.spec_size() }
}

/// Keeps the counts as they are if they were written a moment ago, and says when they may be again.
fn hold_back_counts(
    status: &mut PodDefaultsStatus,
    policy: &PodDefaults,
    memory: &mut PolicyMemory,
) -> Option<Duration> {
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
