use serde_json::json;
use tokio::time::sleep;

use super::*;
use crate::cluster::{Delivery, RawObject, Sink};

fn policy(generation: i64, version: u64) -> Value {
    let status = json!({"acceptedGeneration": generation, "acceptedSpec": {"namespaceSelector": {}}});
    json!({"metadata": {"name": "a", "uid": "a", "resourceVersion": version.to_string()}, "spec": {}, "status": status})
}

/// The generation that a call through the shared configuration gets.
async fn served(context: &Context, version: u64) -> Result<i64, PolicyLookupError> {
    let caller = WebhookPath::from(("00-podtailor".into(), 0, format!("shared.hash.{version}")));
    Ok(policies(context, &caller).await?.get("a").unwrap().generation())
}

#[tokio::test(start_paused = true)]
async fn replica_whose_watch_is_a_moment_behind_waits_for_it() {
    let (_server, context) = Context::fake();
    context.fill(&*context.cache.policies, 10, &[policy(1, 10)]);
    let watch = async {
        sleep(WATCH_LAG / 2).await;
        context.cache.policies.put(&RawObject::read(&policy(2, 20).to_string()).unwrap(), Delivery::Watch);
    };
    assert_eq!(tokio::join!(served(&context, 20), watch).0.unwrap(), 2);
}

#[tokio::test(start_paused = true)]
async fn replica_whose_watch_is_lost_lists_once_for_all_calls_and_never_serves_the_old_generation() {
    let (mut server, context) = Context::fake();
    context.fill(&*context.cache.policies, 10, &[policy(1, 10)]);
    let refused = tokio::join!(served(&context, 20), async { server.expect("GET poddefaults").await.refuse(429) }).0;
    assert!(matches!(refused, Err(PolicyLookupError::Unanswered(_))));

    let list = async {
        server
            .expect("GET poddefaults")
            .await
            .reply(&json!({"metadata": {"resourceVersion": "20"}, "items": [policy(2, 20)]}))
    };
    let (first, second, ()) = tokio::join!(served(&context, 20), served(&context, 20), list);
    assert_eq!([first.unwrap(), second.unwrap()], [2, 2]);
}

#[tokio::test(start_paused = true)]
async fn version_from_another_cluster_is_checked_once() {
    let (mut server, context) = Context::fake();
    context.fill(&*context.cache.policies, 10, &[policy(1, 10)]);
    let list =
        async { server.next().await.reply(&json!({"metadata": {"resourceVersion": "10"}, "items": [policy(1, 10)]})) };
    tokio::join!(served(&context, 9999), list).0.unwrap();
    context.cache.policies.put(&RawObject::read(&policy(2, 20).to_string()).unwrap(), Delivery::Watch);
    assert_eq!(served(&context, 9999).await.unwrap(), 2);
}
