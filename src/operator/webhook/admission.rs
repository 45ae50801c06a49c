//! The webhook's handlers: one gives a pod all of its policies, and one answers the probe.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};
use tracing::error;

use super::fresh::{self, Caller, Doubt};
use super::review::{self, Request};
use super::server::Drain;
use crate::api::poddefaults::FailurePolicy;
use crate::api::{labels, names};
use crate::defaults::{
    AcceptedPolicy, AppliedPolicies, Candidate, Selection, Tailored, is_settled, tailor_briefly,
    tailor_debug_containers, teams, too_large,
};
use crate::inventory::{Namespace, Reference, controller_of};
use crate::operator::context::Context;
use crate::operator::process::metrics::Admission;

/// The paths are those that `defaults::owned::Configuration` writes. Configurations of earlier releases still call them.
pub fn router(context: Arc<Context>, drain: Drain) -> Router {
    Router::new()
        .route("/pods/{policy}/{generation}/{revision}", post(pods))
        .route("/probe/{form}", post(probe).with_state(drain))
        .with_state(context)
}

async fn pods(State(context): State<Arc<Context>>, Path(caller): Path<Caller>, body: Bytes) -> Response {
    let started = Instant::now();
    let (result, response) = match read_pod_request(&body, &caller) {
        Ok(request) => admit(&context, &caller, &request).await.unwrap_or_else(|doubt| {
            error!(namespace = request.namespace, "cannot tell which policies a pod gets: {doubt}");
            (Admission::Error, review::undecided(&doubt))
        }),
        Err(why) => (Admission::Error, review::malformed(why)),
    };
    context.metrics.admitted(result, started.elapsed());
    response
}

/// Both names can end up in the path of a request to the API server.
fn read_pod_request(body: &[u8], caller: &Caller) -> Result<Request, String> {
    let request = Request::read(body)?;
    if !names::is_dns_label(&request.namespace) || !names::is_dns_subdomain(&caller.policy) {
        return Err("the request names no valid namespace, or its path no valid policy".into());
    }
    Ok(request)
}

async fn admit(context: &Context, caller: &Caller, request: &Request) -> Result<(Admission, Response), Doubt> {
    let policies = fresh::policies(context, caller).await?;
    let namespace = fresh::namespace(context, &request.namespace, &policies, caller).await?;
    let Some(namespace) = namespace else { return Ok((Admission::Unchanged, request.admit(None, &[]))) };
    let (pod, is_running) = (&request.object, request.debug_containers.is_some());
    let mut selection =
        policies.select(&namespace, &if is_running { Candidate::existing_pod(pod) } else { Candidate::new_pod(pod) });
    selection.matching.retain(|policy| !is_running || policy.reaches_debug_containers());
    let too_costly = teams::drop_if_too_costly(&mut selection.matching, pod);
    // The shared configuration has no condition on the record, so a pod that another plugin changed comes again.
    if selection.matching.is_empty() || !is_running && is_settled(pod, &selection) {
        return Ok((Admission::Unchanged, request.admit(None, too_costly.as_slice())));
    }
    if let Some(why) = too_large(pod) {
        return Ok(fail(request, &selection.matching, &why));
    }
    let tailored = catch_unwind(AssertUnwindSafe(|| match &request.debug_containers {
        Some(existing) => tailor_debug_containers(pod, existing, &selection.matching, &namespace),
        None => tailor_new_pod(context, pod, &namespace, &selection),
    }));
    let failed = |_| fail(request, &selection.matching, "an internal error, which is worth reporting");
    Ok(tailored.map_or_else(failed, |tailored| answer(context, request, &tailored, too_costly)))
}

fn tailor_new_pod(context: &Context, pod: &Value, namespace: &Namespace, selection: &Selection<'_>) -> Tailored {
    let mut tailored =
        context.cache.within(namespace, |circumstances| tailor_briefly(pod, &selection.matching, circumstances));
    tailored.record(selection);
    let before = AppliedPolicies::of(pod);
    for policy in selection.matching.iter().filter(|policy| !before.was_given(policy)) {
        context.metrics.policy_applied(policy.name());
    }
    tailored
}

fn answer(context: &Context, request: &Request, tailored: &Tailored, warning: Option<String>) -> (Admission, Response) {
    for (note, skip) in tailored.notes.iter().filter_map(|note| Some((note, note.skip()?))) {
        context.metrics.policy_skipped(&note.source, skip.reason);
    }
    if !request.is_dry_run {
        tell_the_workload(context, request, tailored);
    }
    let warnings: Vec<_> =
        tailored.warnings.iter().map(|warning| format!("PodDefaults {warning}")).chain(warning).collect();
    let changed = Some(&tailored.pod).filter(|pod| **pod != request.object);
    (if changed.is_some() { Admission::Patched } else { Admission::Unchanged }, request.admit(changed, &warnings))
}

/// A controller hides the warnings of admission.
fn tell_the_workload(context: &Context, request: &Request, Tailored { pod, notes, .. }: &Tailored) -> Option<()> {
    let skipped = Vec::from_iter(notes.iter().filter(|note| note.skip().is_some_and(|skip| !skip.is_quiet())));
    let controller = Reference::deserialize(controller_of(pod).filter(|_| !skipped.is_empty())?).ok()?;
    let template_hash = pod["metadata"]["labels"]["pod-template-hash"].as_str();
    let workload = context.cache.workload_behind(&request.namespace, &controller, template_hash)?;
    for (policy, revision) in AppliedPolicies::of(pod).policies() {
        let own =
            Vec::from_iter(skipped.iter().filter(|note| &*note.source == policy).filter_map(|note| note.warning()));
        if !own.is_empty() {
            context.events.warn_once(&workload, &format!("{policy}={revision}"), "PolicySkipped", &own.join("; "));
        }
    }
    Some(())
}

/// For a pod that could not be given its policies.
fn fail(request: &Request, policies: &[&AcceptedPolicy], why: &str) -> (Admission, Response) {
    let refused = policies.iter().any(|policy| policy.spec().webhook.failure_policy == FailurePolicy::Fail);
    error!(namespace = request.namespace, refused, "a pod did not get its policies: {why}");
    let message = format!("podtailor could not apply this pod's policies: {why}");
    (Admission::Error, if refused { request.refuse(&message) } else { request.admit(None, &[message]) })
}

/// Hands back the form in its path, which tells the controller what configuration the API server is using.
async fn probe(State(drain): State<Drain>, Path(form): Path<String>, body: Bytes) -> Response {
    // An open connection to a replica that is leaving proves nothing about the next one.
    if drain.has_begun() {
        return http::StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    Request::read(&body).map_or_else(review::malformed, |request| {
        let mut answered = request.object.clone();
        json_patch::merge(&mut answered, &json!({"metadata": {"annotations": {labels::PROBE: form}}}));
        request.admit(Some(&answered), &[])
    })
}
