//! The webhook's handlers: one gives a pod all of its policies, and one answers the probe.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use bytes::Bytes;
use serde_json::json;
use tracing::error;

use super::fresh::{self, Caller, Doubt};
use super::review::{self, Request};
use super::server::Drain;
use crate::api::poddefaults::FailurePolicy;
use crate::api::{labels, names};
use crate::defaults::{
    AcceptedPolicy, AppliedPolicies, Candidate, Circumstances, is_settled, tailor_briefly, too_many_containers,
};
use crate::inventory::PriorityClass;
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
    let pod = Candidate::new_pod(&request.object);
    let matching = namespace.map(|namespace| policies.matching(&namespace, &pod)).unwrap_or_default();
    // The shared configuration has no condition on the record, so a pod that another plugin changed comes again.
    if matching.is_empty() || is_settled(&request.object, &matching) {
        return Ok((Admission::Unchanged, request.admit(None, &[])));
    }
    if let Some(why) = too_many_containers(&request.object) {
        return Ok(fail(request, &matching, &why));
    }
    let applied = catch_unwind(AssertUnwindSafe(|| apply(context, request, &matching)));
    Ok(applied.unwrap_or_else(|_| fail(request, &matching, "an internal error, which is worth reporting")))
}

fn apply(context: &Context, request: &Request, policies: &[&AcceptedPolicy]) -> (Admission, Response) {
    let classes = context.cache.priority_classes.all();
    let circumstances = Circumstances {
        default_priority_class: PriorityClass::default_among(&classes),
        of_daemon_set: false,
        limit_ranges: &context.cache.limit_ranges.in_namespace(&request.namespace),
        runtime_classes: &context.cache.runtime_classes.all(),
    };
    let mut tailored = tailor_briefly(&request.object, policies, circumstances);
    tailored.record(policies);

    let before = AppliedPolicies::of(&request.object);
    for policy in policies.iter().filter(|policy| !before.was_given(policy)) {
        context.metrics.policy_applied(policy.name());
    }
    for (note, skip) in tailored.notes.iter().filter_map(|note| Some((note, note.skip()?))) {
        context.metrics.policy_skipped(&note.source, skip.reason);
    }
    let warnings: Vec<_> = tailored.warnings.iter().map(|warning| format!("PodDefaults {warning}")).collect();
    let changed = Some(&tailored.pod).filter(|pod| **pod != request.object);
    (if changed.is_some() { Admission::Patched } else { Admission::Unchanged }, request.admit(changed, &warnings))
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
