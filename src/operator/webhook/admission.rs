//! The webhook's handlers: one gives a pod all of its policies, and one answers the probe.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use bytes::Bytes;
use serde::Deserialize;
use serde_json::json;
use tokio::runtime::Handle;
use tracing::error;

use super::fresh::{self, PolicyLookupError};
use super::lanes::Lanes;
use super::review::{self, Request};
use super::server::Drain;
use super::uncached::{Fetched, ObjectFetcher, Uncached};
use crate::admission::{Admitted, Decision, NamespaceFacts, Purpose, Tailored, admit, patch};
use crate::api::poddefaults::FailurePolicy;
use crate::api::{labels, names};
use crate::fleet::owned::WebhookPath;
use crate::inventory::record::AppliedPolicies;
use crate::inventory::{Namespace, Reference, controller_of};
use crate::operator::context::Context;
use crate::operator::process::metrics::Admission;
use crate::policy::{AcceptedPolicy, PolicySet};

/// In bytes of JSON, a pod and its namespace's own policies together. With more, the pod takes the slow lane.
const LARGEST_ORDINARY: usize = 16 << 10;

struct Webhook {
    context: Arc<Context>,
    lanes: Lanes,
    fetcher: ObjectFetcher,
}

/// What one pod is judged by.
#[derive(Clone)]
struct PodInputs {
    caller: WebhookPath,
    policies: Arc<PolicySet>,
    namespace: Arc<Namespace>,
    fetched: Fetched,
}

type Answer = (Admission, Response);

/// The paths are those that `fleet::owned::Configuration` writes. Configurations of earlier releases still call them.
pub fn router(context: Arc<Context>, slow_lane: Handle, drain: Drain) -> Router {
    Router::new()
        .route(WebhookPath::ROUTE, post(pods))
        .route("/probe/{config_hash}", post(probe).with_state(drain))
        .with_state(Arc::new(Webhook { context, lanes: Lanes::new(slow_lane), fetcher: ObjectFetcher::default() }))
}

async fn pods(State(webhook): State<Arc<Webhook>>, Path(caller): Path<WebhookPath>, body: Bytes) -> Response {
    let started = Instant::now();
    let (result, response) = match read_pod_request(&body, &caller) {
        Ok(request) => answer(&webhook, caller, &request, &body).await.unwrap_or_else(|error| {
            error!(namespace = request.namespace, "cannot tell which policies a pod gets: {error}");
            (Admission::Error, review::undecided(&error))
        }),
        Err(why) => malformed(why),
    };
    webhook.context.metrics.admitted(result, started.elapsed());
    response
}

/// Both names can end up in the path of a request to the API server.
fn read_pod_request<'a>(body: &'a [u8], caller: &WebhookPath) -> Result<Request<'a>, String> {
    let request = Request::read(body)?;
    if !names::is_dns_label(&request.namespace) || !caller.own_policy().is_none_or(names::is_dns_subdomain) {
        return Err("the request names no valid namespace, or its path no valid policy".into());
    }
    Ok(request)
}

async fn answer(
    webhook: &Webhook,
    caller: WebhookPath,
    request: &Request<'_>,
    body: &Bytes,
) -> Result<Answer, PolicyLookupError> {
    let Webhook { context, lanes, fetcher } = webhook;
    let name = &request.namespace;
    let policies = fresh::policies(context, &caller).await?;
    let namespace = fresh::namespace(context, name, &policies, &caller).await?;
    let Some(namespace) = namespace else { return Ok((Admission::Unchanged, request.allow(None, &[]))) };
    let policies = fresh::with_team_policies(context, &caller, &policies, name).await;
    let of_team: usize =
        policies.of_team(name).flat_map(AcceptedPolicy::versions).map(|it| it.spec().size().bytes).sum();
    let mut inputs = PodInputs { caller, policies, namespace, fetched: Fetched::default() };
    // There is a further round only if the cache lacked an object, and only a few are ever fetched.
    loop {
        let outcome = if request.object.bytes() + of_team <= LARGEST_ORDINARY && !lanes.was_slow(name) {
            lanes.fast(name, || decide(context, &inputs, request))
        } else {
            // The request borrows from the body, so the other thread reads it anew.
            let context = context.clone();
            let inputs = inputs.clone();
            let body = body.clone();
            let work = move || match Request::read(&body) {
                Ok(request) => decide(&context, &inputs, &request),
                Err(why) => Ok(malformed(why)),
            };
            lanes.slow(name, work).await.ok_or(PolicyLookupError::Stopping)?
        };
        match outcome {
            Ok(answer) => return Ok(answer),
            Err(uncached) => fetcher.fetch(context, lanes, name, uncached, &mut inputs.fetched).await,
        }
    }
}

/// Gives no answer if that depends on objects which are still to be fetched.
fn decide(context: &Context, inputs: &PodInputs, request: &Request<'_>) -> Result<Answer, Uncached> {
    let PodInputs { policies, namespace, fetched, .. } = inputs;
    let purpose = request.existing_debug_containers.as_ref().map_or(Purpose::Creation, Purpose::Debugging);
    let with_facts =
        |facts: NamespaceFacts<'_>| fetched.complete(facts, |facts| admit(policies, &request.object, facts, purpose));
    let decision =
        catch_unwind(AssertUnwindSafe(|| context.cache.within(namespace, policies, with_facts))).ok().transpose()?;
    Ok(respond(context, inputs, request, decision))
}

/// There is no decision if `admit` has panicked.
fn respond(context: &Context, inputs: &PodInputs, request: &Request<'_>, decision: Option<Decision<'_>>) -> Answer {
    // Where no policy could be matched, the one whose configuration called decides whether to refuse the pod.
    let calling = || Vec::from_iter(inputs.caller.policy_in(&inputs.policies));
    let Some(Decision { selection, restrictions, result }) = decision else {
        return fail(request, &calling(), &"an internal error, which is worth reporting");
    };
    let too_costly = restrictions.too_costly.map(|why| why.to_string());
    match result {
        Admitted::Unchanged => (Admission::Unchanged, request.allow(None, too_costly.as_slice())),
        Admitted::TooLarge(why) if selection.matching.is_empty() => fail(request, &calling(), &why),
        Admitted::TooLarge(why) => fail(request, &selection.matching, &why),
        Admitted::Tailored { before, tailored, patch } => {
            let earlier = AppliedPolicies::of(&before);
            if request.existing_debug_containers.is_none() {
                let given_now = selection.matching.iter().filter(|policy| !earlier.was_given(policy));
                given_now.for_each(|policy| context.metrics.policy_applied(policy.name()));
            }
            for (note, skip) in tailored.notes.iter().filter_map(|note| Some((note, note.skip()?))) {
                // A pod that is sent again has had its skips counted, except in the containers that came since.
                let is_late =
                    note.path.in_container().is_some_and(|place| earlier.containers().all(|it| it != place.name));
                if earlier.revision_of(&note.source).is_none() || is_late && note.path.as_container().is_none() {
                    context.metrics.policy_skipped(&note.source, skip.reason);
                }
            }
            if !request.is_dry_run {
                tell_the_workload(context, request, &tailored);
            }
            let warnings = tailored.warnings.iter().map(|warning| format!("PodDefaults {warning}")).chain(too_costly);
            let result = if patch.is_some() { Admission::Patched } else { Admission::Unchanged };
            (result, request.allow(patch.as_deref(), &Vec::from_iter(warnings)))
        }
    }
}

fn malformed(why: String) -> Answer {
    (Admission::Error, review::malformed(why))
}

/// A controller hides the warnings of admission.
fn tell_the_workload(context: &Context, request: &Request<'_>, Tailored { pod, notes, .. }: &Tailored) -> Option<()> {
    let skipped = Vec::from_iter(notes.iter().filter(|note| note.skip().is_some_and(|skip| !skip.is_quiet())));
    if skipped.is_empty() {
        return None;
    }
    let controller = Reference::deserialize(controller_of(pod)?).ok()?;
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
fn fail(request: &Request<'_>, policies: &[&AcceptedPolicy], why: &dyn Display) -> Answer {
    let refused = policies.iter().any(|policy| policy.settings().webhook.failure_policy == FailurePolicy::Fail);
    error!(namespace = request.namespace, refused, "a pod did not get its policies: {why}");
    let message = format!("podtailor could not apply this pod's policies: {why}");
    (Admission::Error, if refused { request.refuse(&message) } else { request.allow(None, &[message]) })
}

/// Hands back the hash in its path, which tells the controller what configuration the API server is using.
async fn probe(State(drain): State<Drain>, Path(config_hash): Path<String>, body: Bytes) -> Response {
    // An open connection to a replica that is leaving proves nothing about the next one.
    if drain.has_begun() {
        return http::StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    let answer = Request::read(&body).and_then(|request| {
        if request.object.excess_of_values().is_some() {
            return Err("this is too large for a probe".to_owned());
        }
        let object = request.object.parse_metadata();
        let mut answered = object.clone();
        json_patch::merge(&mut answered, &json!({"metadata": {"annotations": {labels::PROBE: config_hash}}}));
        Ok(request.allow(patch::between(&object, &answered).as_deref(), &[]))
    });
    answer.unwrap_or_else(review::malformed)
}
