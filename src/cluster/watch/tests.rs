use serde_json::{Value, json};

use super::*;
use crate::cluster::Store;
use crate::cluster::fake::{FakeServer, Lines, refusal};

fn pod(name: &str, version: u64) -> Value {
    json!({"metadata": {"name": name, "uid": name, "resourceVersion": version.to_string()}})
}

fn list(version: u64, pods: &[Value]) -> Value {
    json!({"metadata": {"resourceVersion": version.to_string()}, "items": pods})
}

/// A watch that has listed the pod `a` at version 10, and then seen `b` at 11.
async fn following() -> (FakeServer, Arc<Store<String>>, Lines) {
    let ((mut server, client), store) =
        (FakeServer::start(), Store::new(|object| Ok(Some(object.metadata.name.clone()))));
    let watch = Watch::new(Kind::POD, store.clone());
    tokio::spawn(async move { watch.run(&client).await });
    server.expect("limit=50").await.reply(&list(10, &[pod("a", 5)]));
    let lines = server.expect("watch=true resourceVersion=10").await.stream(200);
    lines.send(&json!({"type": "ADDED", "object": pod("b", 11)}));
    (server, store, lines)
}

fn names(store: &Store<String>) -> String {
    store.all().iter().map(|name| name.as_str()).collect()
}

#[tokio::test(start_paused = true)]
async fn lost_watch_resumes_where_it_was_with_no_list() {
    let (mut server, store, lines) = following().await;
    drop(lines);
    server.expect("watch=true resourceVersion=11").await;
    assert_eq!(names(&store), "ab");
}

#[tokio::test(start_paused = true)]
async fn silent_watch_is_left_after_forty_seconds() {
    let (mut server, store, _open) = following().await;
    let started = Instant::now();
    let _again = server.expect("watch=true resourceVersion=11").await;
    assert_eq!(started.elapsed().as_secs(), 40);
    assert!(matches!(store.state(), WatchState::Unreachable(_)));
}

#[tokio::test(start_paused = true)]
async fn expired_version_brings_a_list_and_readers_keep_their_view_until_it_is_whole() {
    let (mut server, store, lines) = following().await;
    lines.send(&json!({"type": "ERROR", "object": refusal(410)}));
    let mut first = list(20, &[pod("c", 15)]);
    first["metadata"]["continue"] = "more".into();
    server.expect("limit=50").await.reply(&first);
    let rest = server.expect("continue=more").await;
    assert_eq!(names(&store), "abc");
    rest.reply(&list(20, &[pod("b", 11)]));
    let _watch = server.expect("watch=true resourceVersion=20").await;
    assert_eq!((names(&store), store.state()), ("bc".into(), WatchState::Synced));
}

#[tokio::test(start_paused = true)]
async fn too_many_requests_slow_the_retries_and_lose_no_record() {
    let (mut server, store, lines) = following().await;
    drop(lines);
    let mut times = Vec::new();
    for _ in 0..8 {
        server.expect("watch=true resourceVersion=11").await.refuse(429);
        times.push(Instant::now());
    }
    let pauses = Vec::from_iter(times.windows(2).map(|pair| (pair[1] - pair[0]).as_millis()));
    assert!(pauses[0] < 1000 && (2250..4000).contains(&pauses[6]), "{pauses:?}");
    let call = server.next().await;
    assert_eq!((names(&store), store.state()), ("ab".into(), WatchState::Unreachable("refused with 429".into())));
    drop(call.stream(200));
    let _next = server.next().await;
    assert_eq!(store.state(), WatchState::Synced);
}
