//! Decides whether a policy's newest generation comes into force.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::LONGEST_RETRY;
use super::dependencies::LOOK_AGAIN;
use super::status::{PolicyMemory, Reporter};
use crate::api::conditions::{self, Summary};
use crate::api::stored::{self, StoredSpec};
use crate::api::{FieldProblem, Kind, PodDefaults, PodDefaultsSpec};
use crate::cluster::{Error, Failure};
use crate::fleet::copies::content::{ContentChange, FaultySource};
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
use crate::policy::{AcceptedPolicy, validate};

pub enum Acceptance {
    /// The generation is in force. This is the policy with the status that says so.
    InForce(Arc<Cached<PodDefaults>>),
    Refused(String),
    /// The generation is valid, but an object that it needs is missing.
    Waiting(WaitingEdit),
    /// Its copies keep the generation, or new content, out of force. It may say how soon to look again.
    HeldBack(Summary, Option<Duration>),
    /// The API server could not be asked about the template or the pods.
    Undecided(Error),
    /// The policy changed meanwhile, which brings another reconcile.
    Overtaken,
}

impl Reporter {
    pub async fn accept(
        &self,
        cached: &Arc<Cached<PodDefaults>>,
        memory: &mut PolicyMemory,
    ) -> Result<Acceptance, Error> {
        let context = &*self.context;
        if let Some(mut refusal) = self.copies.refusal(cached.spec.copies.iter()) {
            refusal.message = status::with_what_stays_in_force(cached, &refusal.message);
            return Ok(Acceptance::HeldBack(refusal, None));
        }
        if is_accepted(cached)
            && let Some(outcome) = self.await_new_content(cached, memory).await
        {
            return Ok(outcome);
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
        let acceptance = self.try_to_accept(&policy, memory).await?;
        // A policy with a generation in force is reconciled whenever its counts change. Any other comes seldom, and a
        // namespace can hold any number of those, so their refusals are not kept.
        if let Acceptance::Refused(why) = &acceptance
            && cached.status.as_ref().is_some_and(|status| status.accepted_spec.is_some())
        {
            memory.refused = Some((generation, abridged(why, conditions::MAX_MESSAGE)));
        }
        Ok(acceptance)
    }

    /// For a generation that is in force. None if new content of a tracked source is due to be accepted like an edit.
    async fn await_new_content(
        &self,
        cached: &Arc<Cached<PodDefaults>>,
        memory: &mut PolicyMemory,
    ) -> Option<Acceptance> {
        let in_force = self.context.policies.get(&cached.key());
        let Some(in_force) = in_force.filter(|policy| policy.copies().iter().any(|copy| copy.is_tracked)) else {
            return Some(Acceptance::InForce(cached.clone()));
        };
        let contents = match self.copies.read(&cached.key(), &in_force.spec().read_again()).await {
            Ok(reading) => reading.contents,
            Err(error) => return Some(Acceptance::Undecided(error)),
        };
        let rollout = cached.status.as_ref().and_then(|status| status.rollout.as_ref());
        let is_halted = rollout.is_some_and(|rollout| rollout.halt.is_some());
        match memory.content_clock.observe(&in_force, is_halted, &contents, Timestamp::now()) {
            ContentChange::None => Some(Acceptance::InForce(cached.clone())),
            ContentChange::Unsteady(left) => {
                Some(Acceptance::HeldBack(status::source_changed(&in_force, &contents), Some(left)))
            }
            ContentChange::Due => None,
        }
    }

    async fn try_to_accept(&self, policy: &PodDefaults, memory: &mut PolicyMemory) -> Result<Acceptance, Error> {
        let context = &*self.context;
        if let Some(why) = pruned(policy) {
            return Ok(Acceptance::Refused(why));
        }
        // A source is read only for a spec that is valid, since its names end up in a request.
        let problems = if policy.spec.copies.is_empty() { Vec::new() } else { validate(policy) };
        if !problems.is_empty() {
            return Ok(Acceptance::Refused(FieldProblem::join(&problems)));
        }
        let sources = match self.copies.read(&policy.key(), &policy.spec).await {
            Ok(sources) => sources,
            Err(error) => return Ok(Acceptance::Undecided(error)),
        };
        if let Some(FaultySource { index, entry, fault, .. }) =
            sources.faults.iter().find(|it| it.is_new && it.fault.is_a_refusal())
        {
            let refusal = status::refused(policy, &format!("spec.copies[{index}]: {entry} {fault}"));
            return Ok(Acceptance::HeldBack(refusal, Some(LOOK_AGAIN)));
        }
        let candidate = match AcceptedPolicy::accept_with(policy, &sources.contents) {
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
            let missing =
                match self.dependencies.awaited_by(&candidate, &sources.faults, &mut memory.fitting_pods).await {
                    Ok(missing) => missing,
                    Err(error) => return Ok(Acceptance::Undecided(error)),
                };
            if let Some(waiting) = WaitingEdit::of(policy, &missing, Timestamp::now()) {
                memory.tried = Some((candidate.generation(), ignored));
                return Ok(Acceptance::Waiting(waiting));
            }
            memory.fitting_pods = Default::default();
            let prepared = self.copies.prepare(&candidate).await;
            if !prepared.is_complete() {
                return Ok(Acceptance::HeldBack(prepared.summary(&candidate), Some(LONGEST_RETRY)));
            }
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
}

fn is_accepted(policy: &Cached<PodDefaults>) -> bool {
    accepted_spec(policy).and_then(StoredSpec::read::<PodDefaultsSpec>).is_some_and(|spec| policy.has_spec(&spec))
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
