//! A rollout's part in a policy's reconcile: look at its workloads, and plan.

use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard};
use tokio::time::Instant;

use super::subjects::{self, RolloutFetches, RolloutLook, RolloutSubject};
use crate::api::conditions::{self, Phase, READY, Summary};
use crate::api::{Kind, PodDefaults};
use crate::cluster::Error;
use crate::fleet::rollout::{RolloutPlan, RolloutWorkload, Situation, halted, plan};
use crate::inventory::Timestamp;
use crate::operator::context::Context;
use crate::operator::reconcile::resource::Managed;
use crate::policy::{AcceptedPolicy, staging};

const WHILE_WAITING: Duration = Duration::from_secs(1);
/// A look costs the whole scope, and pods change all the time.
const AT_REST: Duration = Duration::from_secs(5);
/// A rollout that waits pauses for this many times as long as its look took, so that a large scope costs no more CPU.
const PAUSE_PER_COST: u32 = 50;

/// Policies with restarts plan and record one at a time, so that no two take one workload.
#[derive(Default)]
pub struct RolloutTurns(Mutex<()>);

#[derive(Default)]
pub struct RolloutMemory {
    fetched: RolloutFetches,
    /// The last plan that had nothing to do, until when it stands, and for which `resourceVersion`.
    standing: Option<(RolloutPlan, Instant, Option<String>)>,
}

pub struct RolloutStep<'a> {
    pub plan: RolloutPlan,
    pub workloads: Vec<RolloutWorkload>,
    pub again: Option<Duration>,
    /// To be held until the plan is in the status.
    pub turn: Option<MutexGuard<'a, ()>>,
}

/// What the other parts of the leader have reported of the policy.
#[derive(Clone, Copy)]
pub struct Prerequisites {
    pub is_served: bool,
    pub is_counted: bool,
}

impl RolloutTurns {
    /// None without `spec.rollout`.
    pub async fn step(
        &self,
        context: &Context,
        resource: &PodDefaults,
        policy: &AcceptedPolicy,
        Prerequisites { is_served, is_counted }: Prerequisites,
        memory: &mut RolloutMemory,
    ) -> Result<Option<RolloutStep<'_>>, Error> {
        let Some(status) = staging::status_for(resource, policy) else { return Ok(None) };
        let unseen = |plan, again| Ok(Some(RolloutStep { plan, workloads: Vec::new(), again, turn: None }));
        let stored = resource.status.as_ref().and_then(|status| status.rollout.as_ref());
        let is_new_attempt = stored.is_none_or(|stored| stored.attempt != status.attempt);
        let status = if is_new_attempt { staging::opening_status(resource, policy).unwrap_or(status) } else { status };
        let can_look = is_counted
            && context.cache.lacks(&[Kind::REPLICA_SET]).is_empty()
            && context.policies.get(&policy.key()).as_deref() == Some(policy);
        // The switch for an emergency must not set off restarts.
        if is_new_attempt || !can_look || !policy.settings().webhook.enabled {
            let is_ready = !is_new_attempt && conditions::holds(resource.conditions(), READY, policy.generation());
            let summary = match &status.halt {
                Some(halt) => Some(halted(halt, &status)),
                None => (!is_ready && policy.settings().webhook.enabled).then(|| {
                    Summary::new(Phase::Reconciling, "RollingOut", "podtailor is still checking its workloads")
                }),
            };
            return unseen(
                RolloutPlan { status, actions: Vec::new(), is_waiting: true, summary },
                policy.settings().webhook.enabled.then_some(WHILE_WAITING),
            );
        }
        let version = &resource.metadata.resource_version;
        if let Some((plan, until, _)) =
            memory.standing.as_ref().filter(|(_, until, of)| Instant::now() < *until && of == version)
        {
            return unseen(plan.clone(), Some(until.saturating_duration_since(Instant::now())));
        }
        let has_restarts = policy.pace().is_some() || !status.restarts.is_empty();
        let turn = if has_restarts { Some(self.0.lock().await) } else { None };
        let subject = RolloutSubject { context, policy, status: &status };
        let RolloutLook { scope, is_partial, cost } = subjects::gather(&subject, &mut memory.fetched).await?;
        let situation = Situation { is_served, may_restart: context.settings.restarts, now: Timestamp::now() };
        let plan = plan(policy, status, &scope, situation);
        let is_idle = is_served && !is_partial && plan.actions.is_empty();
        let pause = match (is_idle, plan.is_waiting) {
            (false, _) => WHILE_WAITING,
            (true, true) => (cost * PAUSE_PER_COST).clamp(WHILE_WAITING, AT_REST),
            (true, false) => AT_REST,
        };
        memory.standing = is_idle.then(|| (plan.clone(), Instant::now() + pause, version.clone()));
        // A namespace's new label can let the spec settle, and may change no count.
        let awaits_namespace = scope.leaves_out_a_namespace && policy.staging().is_some();
        let again = (plan.is_waiting || is_partial || awaits_namespace).then_some(pause);
        Ok(Some(RolloutStep { plan, workloads: scope.workloads, again, turn }))
    }
}
