//! The Environment controller against an API server that the test plays.

use serde_json::{Value, json};

use super::*;
use crate::api::conditions;
use crate::cluster::fake::FakeServer;
use crate::test_support::yaml;

const PLAIN: &str = "runtime: {image: ruby}";

struct Harness {
    server: FakeServer,
    reconciler: EnvironmentReconciler,
    /// The Environment as the API server holds it.
    stored: Value,
    version: u64,
}

impl Harness {
    fn new(spec: &str) -> Self {
        let (server, context) = Context::fake();
        let metadata = json!({"name": "ruby", "namespace": "shop", "uid": "env", "generation": 1,
            "resourceVersion": "1", "creationTimestamp": Timestamp::now().to_string()});
        let stored = json!({"metadata": metadata, "spec": yaml(spec)});
        context.fill(&*context.cache.environments, 1, std::slice::from_ref(&stored));
        for (_, store) in context.cache.owned() {
            context.fill(&**store, 1, &[]);
        }
        for store in context.cache.workloads.stores() {
            context.fill(&**store, 1, &[]);
        }
        Self { server, reconciler: EnvironmentReconciler::new(&context, Queue::default()), stored, version: 1 }
    }

    /// Reconciles once, and gives the requests about Deployments. The server refuses those with `refusal`, if there is
    /// one, and stores whatever else it is sent.
    async fn reconcile(&mut self, refusal: Option<u16>) -> (Result<Next, Error>, Vec<&'static str>) {
        let environment = Environment::cached(&self.reconciler.context.cache, &Key::new("shop", "ruby")).unwrap();
        let mut work = std::pin::pin!(self.reconciler.reconcile(environment));
        let mut requests = Vec::new();
        loop {
            let call = tokio::select! {
                outcome = &mut work => return (outcome, requests),
                call = self.server.next() => call,
            };
            self.version += 1;
            let mut answer = call.body.clone();
            if call.line.contains("/status") {
                // A status comes in an object or as the last operation of a JSON patch.
                let status =
                    answer.as_array().and_then(|patch| patch.last()).map_or(&answer["status"], |it| &it["value"]);
                self.stored["status"] = status.clone();
                answer = self.stored.clone();
            } else if call.line.contains("/deployments") {
                requests.push(if call.line.contains("dryRun") { "dry run" } else { "write" });
                if let Some(code) = refusal {
                    call.refuse(code);
                    continue;
                }
            }
            answer["metadata"]["resourceVersion"] = json!(self.version.to_string());
            call.reply(&answer);
        }
    }

    fn reason(&self) -> String {
        let environment: Environment = serde_json::from_value(self.stored.clone()).unwrap();
        conditions::find(environment.conditions(), conditions::READY).unwrap().reason.clone()
    }
}

#[tokio::test(start_paused = true)]
async fn new_environment_is_tried_and_written_once() {
    let mut harness = Harness::new(PLAIN);
    let (outcome, requests) = harness.reconcile(None).await;
    outcome.unwrap();
    assert_eq!(requests, ["dry run", "write"]);
    assert_eq!(harness.stored["status"]["observedGeneration"], 1);
    assert_eq!(harness.reconcile(None).await.1, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn rejected_deployment_is_not_sent_again_until_its_retry_is_due() {
    let mut harness = Harness::new(PLAIN);
    let (outcome, requests) = harness.reconcile(Some(403)).await;
    let Ok(Next::After(wait)) = outcome else { panic!("no retry is planned: {outcome:?}") };
    assert_eq!(requests, ["dry run"]);
    assert_eq!(harness.reason(), status::REJECTED);
    assert_eq!(harness.reconcile(None).await.1, [""; 0]);

    tokio::time::advance(wait).await;
    assert_eq!(harness.reconcile(None).await.1, ["dry run", "write"]);
    assert_ne!(harness.reason(), status::REJECTED);
}

#[tokio::test(start_paused = true)]
async fn failed_request_is_reported_and_tried_again_at_once() {
    let mut harness = Harness::new(PLAIN);
    assert!(harness.reconcile(Some(500)).await.0.is_err());
    assert_eq!(harness.reason(), status::APPLY_FAILED);
    assert_eq!(harness.reconcile(None).await.1, ["dry run", "write"]);
}

#[tokio::test(start_paused = true)]
async fn no_deployment_is_written_while_suspended_or_waiting_for_a_dependency() {
    for rest in ["suspend: true", "dependsOn: [{kind: Job, name: seed}]"] {
        let mut harness = Harness::new(&format!("{{{PLAIN}, {rest}}}"));
        let (outcome, requests) = harness.reconcile(None).await;
        outcome.unwrap();
        assert_eq!(requests, [""; 0], "{rest}");
        assert_eq!(harness.stored["status"]["observedGeneration"], 1, "{rest}");
    }
}
