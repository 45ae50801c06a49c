//! Carries out a rollout's plan, once the status holds it.

use serde_json::json;

use crate::api::labels;
use crate::cluster::Error;
use crate::fleet::rollout::{RolloutAction, RolloutWorkload};
use crate::operator::context::Context;
use crate::operator::reconcile::events::Severity;
use crate::operator::reconcile::resource::Owner;

/// Not the one that applies an Environment's Deployment, which would take the mark off again.
const MANAGER: &str = "podtailor-rollout";

/// One that fails holds up no other, and the next plan has it again.
pub async fn carry_out(
    context: &Context,
    policy: &str,
    workloads: &[RolloutWorkload],
    actions: &[RolloutAction],
) -> Result<(), Error> {
    let mut outcome = Ok(());
    for action in actions {
        let done = write_mark(context, policy, &workloads[action.workload], action).await;
        outcome = outcome.and(done.or_else(|error| if error.is_overtaken() { Ok(()) } else { Err(error) }));
    }
    outcome
}

async fn write_mark(
    context: &Context,
    policy: &str,
    RolloutWorkload { kind, key, uid, generation, .. }: &RolloutWorkload,
    action: &RolloutAction,
) -> Result<(), Error> {
    // The cache may not show yet that an earlier leader wrote the mark, or that the owner changed the workload.
    let live = context.api.get(*kind, key).await?.filter(|live| live["metadata"]["generation"] == *generation);
    let Some(live) = live else { return Ok(()) };
    let patch = json!({
        "metadata": {"uid": uid, "resourceVersion": live["metadata"]["resourceVersion"]},
        "spec": {"template": {"metadata": {"annotations": {labels::RESTARTED: action.mark}}}},
    });
    context.cache.absorb(*kind, &context.api.merge_patch_as(MANAGER, *kind, key, &patch).await?);
    let about = Owner { kind: *kind, key: key.clone(), uid: uid.clone() };
    if action.is_undo {
        let message = format!("the restart for the policy {policy} is undone, since there is no room for a new pod");
        context.events.publish(&about, Severity::Warning, "RestartUndone", &message);
    } else {
        context.metrics.policy_restarted(policy);
        let message = format!("restarted by the rollout of the policy {policy}");
        context.events.publish(&about, Severity::Normal, "RestartedForPolicy", &message);
    }
    Ok(())
}
