//! A rollout's part in a policy's reconcile: look at its workloads, and plan.

use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard};
use tokio::time::Instant;

use super::subjects::{self, Effects};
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

/// Policies with restarts plan and record one at a time, so that no two take one workload.
#[derive(Default)]
pub struct RolloutTurns(Mutex<()>);

#[derive(Default)]
pub struct RolloutMemory {
    effects: Effects,
    /// The last plan that waited for nothing, when it was made, and for which `resourceVersion`.
    at_rest: Option<(RolloutPlan, Instant, Option<String>)>,
}

pub struct RolloutStep<'a> {
    pub plan: RolloutPlan,
    pub subjects: Vec<RolloutWorkload>,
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
        let unseen = |plan, again| Ok(Some(RolloutStep { plan, subjects: Vec::new(), again, turn: None }));
        let stored = resource.status.as_ref().and_then(|status| status.rollout.as_ref());
        let is_new_attempt = stored.is_none_or(|stored| stored.attempt != status.attempt);
        let can_look = is_counted
            && context.cache.lacks(&[Kind::REPLICA_SET]).is_empty()
            && context.policies.get(&policy.key()).as_deref() == Some(policy);
        // The switch for an emergency must not set off restarts.
        if is_new_attempt || !can_look || !policy.settings().webhook.enabled {
            let is_ready = !is_new_attempt && conditions::holds(resource.conditions(), READY, policy.generation());
            let summary = match &status.halt {
                Some(halt) => Some(halted(halt, &status)),
                None => (!is_ready && policy.settings().webhook.enabled)
                    .then(|| Summary::new(Phase::Reconciling, "RollingOut", "its workloads are being looked at")),
            };
            return unseen(
                RolloutPlan { status, actions: Vec::new(), is_waiting: true, summary },
                policy.settings().webhook.enabled.then_some(WHILE_WAITING),
            );
        }
        let version = &resource.metadata.resource_version;
        if let Some((plan, ..)) =
            memory.at_rest.as_ref().filter(|(_, made, of)| made.elapsed() < AT_REST && of == version)
        {
            return unseen(plan.clone(), Some(AT_REST));
        }
        let has_restarts =
            policy.settings().rollout.is_some_and(|it| it.restart.is_some()) || !status.restarts.is_empty();
        let turn = if has_restarts { Some(self.0.lock().await) } else { None };
        let subjects = subjects::gather(context, resource, policy, &mut memory.effects).await?;
        let situation = Situation { is_served, may_restart: context.settings.restarts, now: Timestamp::now() };
        let plan = plan(policy, status, &subjects, situation);
        let is_waiting = plan.is_waiting || subjects.iter().any(|subject| subject.would_change.is_none());
        memory.at_rest = (is_served && !is_waiting && plan.actions.is_empty())
            .then(|| (plan.clone(), Instant::now(), version.clone()));
        Ok(Some(RolloutStep { plan, subjects, again: is_waiting.then_some(WHILE_WAITING), turn }))
    }
}
