//! Carries out a rollout's plan, once the status holds it.

use serde_json::json;
use tracing::info;

use crate::api::{Kind, labels};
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
    subjects: &[RolloutWorkload],
    actions: &[RolloutAction],
) -> Result<(), Error> {
    let mut outcome = Ok(());
    for action in actions {
        let done = match action {
            RolloutAction::Restart { subject, mark, only_at } => {
                restart(context, policy, &subjects[*subject], mark, *only_at).await
            }
            RolloutAction::Delete { pod, uid } => context
                .api
                .delete(Kind::POD, pod, uid)
                .await
                .map(|_| info!(%pod, "deleted a pod that held its StatefulSet")),
        };
        outcome = outcome.and(done.or_else(|error| if error.is_overtaken() { Ok(()) } else { Err(error) }));
    }
    outcome
}

async fn restart(
    context: &Context,
    policy: &str,
    subject: &RolloutWorkload,
    mark: &str,
    only_at: Option<i64>,
) -> Result<(), Error> {
    let RolloutWorkload { kind, key, uid, .. } = subject;
    let mut patch = json!({"metadata": {"uid": uid}, "spec": {"template": {"metadata": {"annotations": {labels::RESTARTED: mark}}}}});
    if let Some(generation) = only_at {
        let live = context.api.get(*kind, key).await?.filter(|live| live["metadata"]["generation"] == generation);
        let Some(live) = live else { return Ok(()) };
        patch["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
    }
    context.cache.absorb(*kind, &context.api.merge_patch_as(MANAGER, *kind, key, &patch).await?);
    context.metrics.policy_restarted(policy);
    let about = Owner { kind: *kind, key: key.clone(), uid: uid.clone() };
    context.events.publish(
        &about,
        Severity::Normal,
        "RestartedForPolicy",
        &format!("restarted by the rollout of the policy {policy}"),
    );
    Ok(())
}
