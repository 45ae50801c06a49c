//! Decides whether a policy's newest generation comes into force.

use std::collections::BTreeSet;
use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::dependencies::Dependencies;
use super::status::PolicyMemory;
use crate::api::stored::{self, StoredSpec};
use crate::api::{FieldProblem, Kind, PodDefaults, PodDefaultsSpec, conditions};
use crate::cluster::{Error, Failure};
use crate::fleet::dependencies::WaitingEdit;
use crate::fleet::owned::{Trial, trials};
use crate::fleet::status;
use crate::operator::context::Context;
use crate::operator::reconcile::cached::Cached;
use crate::operator::reconcile::events::Severity;
use crate::operator::reconcile::report::StatusWrite;
use crate::operator::reconcile::resource::Managed;
use crate::pod::abridged;
use crate::pod::dropped::dropped_fields;
use crate::policy::AcceptedPolicy;

pub enum Acceptance {
    /// The generation is in force. This is the policy with the status that says so.
    InForce(Arc<Cached<PodDefaults>>),
    Refused(String),
    /// The generation is valid, but an object that it needs is missing.
    Waiting(WaitingEdit),
    /// The API server could not be asked about the template or the pods.
    Undecided(Error),
    /// The policy changed meanwhile, which brings another reconcile.
    Overtaken,
}

pub async fn accept(
    context: &Context,
    dependencies: &Dependencies,
    cached: &Arc<Cached<PodDefaults>>,
    memory: &mut PolicyMemory,
) -> Result<Acceptance, Error> {
    if is_accepted(cached) {
        return Ok(Acceptance::InForce(cached.clone()));
    }
    if let Some(why) = cached.too_large() {
        return Ok(Acceptance::Refused(why.to_owned()));
    }
    let generation = cached.metadata.generation.unwrap_or_default();
    if let Some((_, why)) = memory.refused.as_ref().filter(|(refused, _)| *refused == generation) {
        return Ok(Acceptance::Refused(why.clone()));
    }
    let _turn = context.turn_to_unpack(cached).await;
    let Some(policy) = cached.whole(&context.api).await? else { return Ok(Acceptance::Overtaken) };
    let acceptance = try_to_accept(context, dependencies, &policy, memory).await?;
    // A policy with a generation in force is reconciled whenever its counts change. Any other comes seldom, and a
    // namespace can hold any number of those, so their refusals are not kept.
    if let Acceptance::Refused(why) = &acceptance
        && cached.status.as_ref().is_some_and(|status| status.accepted_spec.is_some())
    {
        memory.refused = Some((generation, abridged(why, conditions::MAX_MESSAGE)));
    }
    Ok(acceptance)
}

fn is_accepted(policy: &Cached<PodDefaults>) -> bool {
    accepted_spec(policy).and_then(StoredSpec::read::<PodDefaultsSpec>).is_some_and(|spec| policy.has_spec(&spec))
}

async fn try_to_accept(
    context: &Context,
    dependencies: &Dependencies,
    policy: &PodDefaults,
    memory: &mut PolicyMemory,
) -> Result<Acceptance, Error> {
    if let Some(why) = pruned(policy) {
        return Ok(Acceptance::Refused(why));
    }
    let candidate = match AcceptedPolicy::accept(policy) {
        Ok(candidate) => candidate,
        Err(problems) => return Ok(Acceptance::Refused(FieldProblem::join(&problems))),
    };
    let ignored = match memory.tried.take().filter(|(generation, _)| *generation == candidate.generation()) {
        Some((_, ignored)) => ignored,
        None => match try_template(context, &candidate).await {
            Ok(ignored) => ignored,
            Err((field, error)) => {
                return Ok(rejection(field, &error).map_or(Acceptance::Undecided(error), Acceptance::Refused));
            }
        },
    };
    // A suspended policy is accepted only if it was in force before a restore.
    if !policy.spec.suspend {
        let missing = match dependencies.awaited_by(&candidate, &mut memory.fitting_pods).await {
            Ok(missing) => missing,
            Err(error) => return Ok(Acceptance::Undecided(error)),
        };
        if let Some(waiting) = WaitingEdit::of(policy, &missing, Timestamp::now()) {
            memory.tried = Some((candidate.generation(), ignored));
            return Ok(Acceptance::Waiting(waiting));
        }
        memory.fitting_pods = Default::default();
    }
    let status_of = if policy.spec.suspend { status::restored } else { status::accepted };
    if context.report(policy, &status_of(policy, &candidate, Timestamp::now())).await? == StatusWrite::Stale {
        return Ok(Acceptance::Overtaken);
    }
    if !ignored.is_empty() {
        let fields = Vec::from_iter(ignored).join(", ");
        let message =
            format!("this cluster drops {fields}; switch its feature gate on, upgrade Kubernetes, or remove it");
        context.events.publish(&policy.owner(), Severity::Warning, "FieldIgnored", &message);
    }
    let written = PodDefaults::cached(&context.cache, &candidate.key()).filter(|written| is_accepted(written));
    Ok(written.map_or(Acceptance::Overtaken, Acceptance::InForce))
}

/// The accepted spec, if it is of the policy's present generation.
fn accepted_spec(policy: &PodDefaults) -> Option<&StoredSpec> {
    let status = policy.status.as_ref().filter(|status| status.accepted_generation == policy.metadata.generation)?;
    status.accepted_spec.as_ref()
}

/// An older CRD takes the fields that it does not know out of a spec, with no new generation. What is left can match
/// more pods than its author meant.
fn pruned(policy: &PodDefaults) -> Option<String> {
    let lost = stored::lost_fields(&accepted_spec(policy)?.json(), &json!(policy.spec));
    (!lost.is_empty()).then(|| {
        format!(
            "spec: it has lost {} with no edit, as when podtailor is rolled back; upgrade podtailor and apply the policy \
             again, or delete it and write one that does without",
            lost.join(", ")
        )
    })
}

/// Has the API server judge both templates in dry runs. Gives the fields that it does not know or drops, or which
/// template failed.
async fn try_template(context: &Context, policy: &AcceptedPolicy) -> Result<BTreeSet<String>, (&'static str, Error)> {
    let mut ignored = BTreeSet::new();
    for Trial { field, object } in trials(policy, &context.settings.namespace) {
        let dry_run = context.api.dry_run_known_fields(Kind::POD_TEMPLATE, &object).await;
        let answer = dry_run.answer.map_err(|error| (field, error))?;
        let dropped = dropped_fields(&object["template"], &answer["template"]);
        ignored.extend(dropped.iter().map(|path| format!("spec.{field}.{path}")));
    }
    Ok(ignored)
}

/// The API server's words on what is wrong with the template, without the trial's name, which is random.
fn rejection(field: &str, error: &Error) -> Option<String> {
    let Failure::Refused(status) = &error.failure else { return None };
    let words = status.message.split_once(" is invalid: ").map_or(status.message.as_str(), |(_, words)| words);
    let words = words.replace("template.spec", &format!("spec.{field}.spec"));
    matches!(status.code, 400 | 413 | 422).then(|| format!("the API server rejects the {field}: {words}"))
}
