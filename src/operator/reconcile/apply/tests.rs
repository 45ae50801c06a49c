use super::*;

fn owner() -> Owner {
    Owner { kind: Kind::ENVIRONMENT, key: Key::new("shop", "go"), uid: "env".into() }
}

fn service() -> Value {
    json!({"kind": "Service", "metadata": {"namespace": "shop", "name": "go-runtime"}, "spec": {}})
}

#[tokio::test(start_paused = true)]
async fn stale_cache_costs_one_more_try_and_then_no_request() {
    let (mut server, context) = Context::fake();
    let owner = owner();
    let wanted = service();
    context.fill(&*context.cache.services, 5, &[adopted(&wanted, &owner, "5")]);
    let play = async {
        let stale = server.expect("PATCH services/go-runtime").await;
        assert_eq!(stale.body["metadata"]["resourceVersion"], "5");
        stale.refuse(409);
        server.expect("GET").await.reply(&adopted(&wanted, &owner, "6"));
        let fresh = server.expect("PATCH").await;
        assert_eq!(fresh.body["metadata"]["resourceVersion"], "6");
        fresh.reply(&adopted(&wanted, &owner, "7"));
    };
    tokio::join!(context.apply(&owner, &wanted), play).0.unwrap();
    // Nobody answers any more.
    assert_eq!(context.apply(&owner, &wanted).await.unwrap(), Applied::Unchanged);
}

#[tokio::test(start_paused = true)]
async fn foreign_object_that_the_cache_lacks_is_not_written_over() {
    let (mut server, context) = Context::fake();
    let owner = owner();
    let wanted = service();
    let play = async {
        server.expect("PATCH").await.refuse(409);
        server.expect("GET").await.reply(&wanted);
    };
    let outcome = tokio::join!(context.apply(&owner, &wanted), play).0;
    assert!(matches!(outcome, Err(ApplyError::Conflict { .. })), "{outcome:?}");
}

#[tokio::test(start_paused = true)]
async fn too_many_requests_are_worth_another_try_and_a_quota_is_not() {
    let (mut server, context) = Context::fake();
    let owner = owner();
    let wanted = service();
    let mut refused_with =
        async |code| tokio::join!(context.apply(&owner, &wanted), async { server.next().await.refuse(code) }).0;
    assert!(matches!(refused_with(429).await, Err(ApplyError::Failed(_))));
    assert!(matches!(refused_with(403).await, Err(ApplyError::Rejected { .. })));
}
