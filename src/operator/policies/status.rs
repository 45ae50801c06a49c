//! Accepts a policy's generations, and sums up in its status what the other parts report.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::Instant;
use tracing::warn;

use super::accept::Acceptance;
use super::configurations::Configurations;
use super::copies::Copies;
use super::counting::Counting;
use super::dependencies::{Dependencies, FittingPods, LOOK_AGAIN};
use super::reports::Reports;
use super::{LONGEST_RETRY, NEEDS, restarts, rollouts};
use crate::api::conditions::Summary;
use crate::api::{Kind, PodDefaults, PodDefaultsStatus};
use crate::cluster::{Error, StoreChange, backoff};
use crate::fleet::copies::content::ContentClock;
use crate::fleet::findings::{CountUpdate, PolicyFindings, hold_back_counts};
use crate::fleet::publishing::LiveConfigurations;
use crate::fleet::rollout::RolloutPlan;
use crate::fleet::status::{self, Publication};
use crate::inventory::Key;
use crate::operator::context::Context;
use crate::operator::reconcile::cached::Cached;
use crate::operator::reconcile::controller::{Next, Queue, Reconciler};
use crate::operator::reconcile::report::StatusWrite;
use crate::operator::reconcile::resource::Managed;
use crate::policy::{AcceptedPolicy, teams};

/// How soon a status is summed up again while the policy's pods are being listed anew.
const WHILE_REREADING: Duration = Duration::from_secs(1);

pub struct Reporter {
    pub context: Arc<Context>,
    pub configurations: Arc<Configurations>,
    pub published: Arc<Reports<Publication>>,
    pub copies: Arc<Copies>,
    pub counting: Arc<Counting>,
    pub dependencies: Arc<Dependencies>,
    pub memories: Mutex<HashMap<Key, PolicyMemory>>,
    pub turns: rollouts::RolloutTurns,
}

/// What one reconcile of a policy leaves to the next, to spare it some requests. A new leader starts without it.
#[derive(Default)]
pub struct PolicyMemory {
    uid: String,
    /// A generation that was refused, and why.
    pub refused: Option<(i64, String)>,
    /// A generation that waits for what it needs, and the fields that the API server dropped in its dry runs.
    pub tried: Option<(i64, BTreeSet<String>)>,
    pub fitting_pods: FittingPods,
    pub content_clock: ContentClock,
    /// When the newest outdated pod was made that has led to a probe.
    newest_outdated: Option<Timestamp>,
    counts_written: Option<Instant>,
    /// How many reconciles in a row could not ask the API server about the template.
    setbacks: u32,
    rollout: rollouts::RolloutMemory,
}

impl Reconciler for Reporter {
    type Resource = PodDefaults;

    const NEEDS: &[Kind] = NEEDS;
    const AT_ONCE_IN_A_NAMESPACE: usize = 1;

    async fn reconcile(&self, policy: Arc<Cached<PodDefaults>>) -> Result<Next, Error> {
        self.dependencies.forget(&policy.key());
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
        self.dependencies.forget(key);
        self.copies.forget(key);
        self.counting.tallies.forget(key);
        self.counting.missed.forget(key);
    }
}

impl Reporter {
    /// Why a team policy may not be in force: its namespace is out of reach, or has too many policies.
    fn obstacle(&self, policy: &PodDefaults) -> Option<Summary> {
        let namespace = policy.team()?;
        teams::out_of_reach(self.context.policies.installation(), namespace).or_else(|| {
            let all = self.context.cache.team_policies.in_namespace(namespace);
            let mut unplaced = teams::without_a_place(all.iter().map(|it| applicant(it))).into_iter();
            unplaced.find(|(other, _)| other.metadata.name == policy.metadata.name).map(|(_, why)| why)
        })
    }

    /// Returns how soon the policy is to be reconciled again.
    async fn accept_and_report(
        &self,
        policy: Arc<Cached<PodDefaults>>,
        memory: &mut PolicyMemory,
    ) -> Result<Option<Duration>, Error> {
        let acceptance = self.accept(&policy, memory).await?;
        memory.setbacks = if matches!(acceptance, Acceptance::Undecided(_)) { memory.setbacks + 1 } else { 0 };
        let mut retry = (memory.setbacks > 0).then(|| backoff::delay(memory.setbacks, LONGEST_RETRY));
        let mut dependency_wait = None;
        let (policy, setback) = match acceptance {
            Acceptance::Overtaken => return Ok(None),
            Acceptance::InForce(policy) => (policy, None),
            Acceptance::Refused(why) => (policy.clone(), Some(status::refused(&policy, &why))),
            Acceptance::HeldBack(why, look_again) => {
                retry = look_again;
                (policy, Some(why))
            }
            Acceptance::Waiting(waiting) => {
                retry = Some(waiting.stalls_in.map_or(LOOK_AGAIN, |left| left.min(LOOK_AGAIN)));
                dependency_wait = Some(waiting.record);
                (policy, Some(waiting.summary))
            }
            Acceptance::Undecided(error) => {
                dependency_wait = policy.status.as_ref().and_then(|status| status.dependency_wait.clone());
                (policy, Some(status::failed(error.to_string())))
            }
        };
        let context = &*self.context;
        let now = Timestamp::now();
        let Some(in_force) = AcceptedPolicy::in_force(&policy) else {
            if let Some(setback) = setback {
                let status = PodDefaultsStatus { dependency_wait, ..status::with_summary(&policy, &setback, now) };
                context.report(&**policy, &status).await?;
            }
            return Ok(retry);
        };
        let is_served = self.configurations.reports.on(&in_force).is_some_and(|report| report.is_complete());
        let reported = rollouts::Prerequisites { is_served, is_counted: self.counting.is_complete(&in_force) };
        let step = self.turns.step(context, &policy, &in_force, reported, &mut memory.rollout).await?;
        let plan = step.as_ref().map(|step| &step.plan);
        let (status, counts_due) = self.sum_up(&policy, &in_force, setback, plan, memory);
        let status = PodDefaultsStatus { dependency_wait, ..status };

        let rollout = plan.map(|plan| plan.status.clone());
        let missed = self.counting.missed.newest(&policy.key());
        let written = context
            .report(&**policy, &status::with_progress(status, rollout, is_served.then_some(now), missed))
            .await?;
        let Some(rollouts::RolloutStep { plan, workloads, again, turn }) = step else {
            return Ok(retry.into_iter().chain(counts_due).min());
        };
        drop(turn);
        if written != StatusWrite::Stale {
            restarts::carry_out(context, in_force.name(), &workloads, &plan.actions)
                .await
                .unwrap_or_else(|error| warn!("{error}"));
        }
        Ok([retry, counts_due, again].into_iter().flatten().min())
    }

    /// Returns the status that the reports add up to, and how soon it is to be summed up again.
    fn sum_up(
        &self,
        policy: &PodDefaults,
        in_force: &AcceptedPolicy,
        setback: Option<Summary>,
        rollout: Option<&RolloutPlan>,
        memory: &mut PolicyMemory,
    ) -> (PodDefaultsStatus, Option<Duration>) {
        // This and `is_counted` are asked before the tally is read, so that the tally is at least as new.
        let is_rereading = self.counting.is_rereading(in_force);
        let findings = PolicyFindings {
            setback,
            rollout,
            lacks_configuration: self.context.cache.webhook_configurations.lacks(in_force),
            is_counted: self.counting.is_complete(in_force),
            webhook: self.configurations.reports.on(in_force),
            templates: self.published.on(in_force),
            tally: self.counting.tallies.on(in_force),
            dependencies: self.dependencies.availability(in_force),
        };
        if let Some(tally) = findings.calls_for_a_probe(memory.newest_outdated) {
            memory.newest_outdated = tally.newest_outdated;
            self.configurations.probe_again(in_force);
        }
        let mut status = findings.status(policy, in_force, Timestamp::now());
        match hold_back_counts(&mut status, policy, memory.counts_written.map(|time| time.elapsed())) {
            CountUpdate::HeldFor(wait) => return (status, Some(wait)),
            CountUpdate::Written => memory.counts_written = Some(Instant::now()),
            CountUpdate::Unchanged => {}
        }
        let for_counts = (is_rereading && findings.reports().is_some()).then_some(WHILE_REREADING);
        let for_rights = (!findings.dependencies.unreadable.is_empty()).then_some(LOOK_AGAIN);
        (status, for_counts.or(for_rights))
    }

    /// Reconciles a suspended policy. Objects with no accepted spec were restored from a backup that left out the
    /// status, so their policy was in force.
    async fn leave_as_it_is(&self, policy: Arc<Cached<PodDefaults>>, memory: &mut PolicyMemory) -> Result<(), Error> {
        let context = &*self.context;
        let owner = policy.owner();
        context.adopt_orphans(&owner).await?;
        let objects =
            context.cache.owned().map(|(_, store)| store.owned_by(&owner.key.namespace, &owner.key.name)).concat();
        let has_objects =
            objects.iter().any(|object| object.controller.as_ref().is_some_and(|(_, uid)| *uid == owner.uid));
        if has_objects && policy.status.as_ref().is_none_or(|status| status.accepted_spec.is_none()) {
            match self.accept(&policy, memory).await? {
                Acceptance::InForce(_) | Acceptance::Overtaken => return Ok(()),
                Acceptance::Undecided(error) => return Err(error),
                Acceptance::Refused(_) | Acceptance::Waiting(_) | Acceptance::HeldBack(..) => {}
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

/// A namespace has room for a limited number of policies. When one gives up or takes a place, this queues the others
/// that gain or lose theirs.
pub fn follow_places(context: &Context, queue: Queue) {
    let store = Arc::downgrade(&context.cache.team_policies);
    context.cache.team_policies.subscribe(move |change| {
        let has_moved = match change {
            StoreChange::Changed { old, new } => applicant(old).claim() != applicant(new).claim(),
            StoreChange::Added(_) => false,
            StoreChange::Deleted(_) => true,
        };
        if !has_moved || !queue.is_active() {
            return;
        }
        let Some(store) = store.upgrade() else { return };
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
