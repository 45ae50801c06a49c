use serde_json::json;

use super::*;
use crate::api::PodDefaults;
use crate::cluster::Error;

/// Asks the API server for a Namespace of the policy's name, so that the test decides how each reconcile ends.
struct Asking(Arc<Context>);

impl Reconciler for Asking {
    type Resource = PodDefaults;

    const NEEDS: &[Kind] = &[Kind::POLICY];
    const AT_ONCE_IN_A_NAMESPACE: usize = 1;

    async fn reconcile(&self, policy: Arc<Cached<PodDefaults>>) -> Result<Next, Error> {
        self.0.api.get(Kind::NAMESPACE, &policy.key()).await.map(|_| Next::AwaitChange)
    }
}

fn running(names: &[&str]) -> (crate::cluster::fake::FakeServer, Queue) {
    let (server, context) = Context::fake();
    let controller = Controller::new(&context, Queue::default(), Asking(context.clone()));
    let policies = Vec::from_iter(names.iter().map(|name| json!({"metadata": {"name": name}, "spec": {}})));
    context.fill(&*context.cache.policies, 1, &policies);
    let queue = controller.queue.clone();
    tokio::spawn(async move { controller.run().await });
    (server, queue)
}

#[tokio::test(start_paused = true)]
async fn failing_resource_backs_off_and_holds_up_no_other() {
    let (mut server, _) = running(&["bad", "good"]);
    let started = Instant::now();
    let mut bad = Vec::new();
    let mut good = Vec::new();
    while bad.len() < 12 {
        let call = server.next().await;
        if call.line.contains("bad") {
            bad.push(started.elapsed());
            call.refuse(429);
        } else {
            good.push(started.elapsed().as_secs());
            call.reply(&json!({}));
        }
    }
    assert_eq!(good, [0]);
    assert!(bad[1] < Duration::from_secs(1) && (45..=60).contains(&(bad[11] - bad[10]).as_secs()), "{bad:?}");
}

#[tokio::test(start_paused = true)]
async fn triggers_during_a_reconcile_bring_one_more_after_it() {
    let (mut server, queue) = running(&["busy"]);
    let quiet = Duration::from_secs(5);
    let first = server.next().await;
    (0..50).for_each(|_| queue.trigger(Key::cluster("busy")));
    assert!(tokio::time::timeout(quiet, server.next()).await.is_err(), "two ran at once");
    first.reply(&json!({}));
    server.next().await.reply(&json!({}));
    assert!(tokio::time::timeout(quiet, server.next()).await.is_err(), "there was a third");
}

#[tokio::test(start_paused = true)]
async fn one_namespaces_resources_leave_room_for_anothers() {
    let (mut server, context) = Context::fake();
    let controller = Controller::new(&context, Queue::default(), Asking(context.clone()));
    let policy = |namespace: &str, name: usize| json!({"metadata": {"namespace": namespace, "name": name.to_string()}, "spec": {}});
    context.fill(&*context.cache.policies, 1, &[]);
    let policies = Vec::from_iter((0..100).map(|name| policy("flood", name)).chain([policy("shop", 0)]));
    context.fill(&*context.cache.team_policies, 1, &policies);
    tokio::spawn(async move { controller.run().await });
    let unanswered = [server.next().await, server.next().await];
    assert_eq!(unanswered.iter().filter(|call| call.line.contains("shop")).count(), 1);
    assert!(tokio::time::timeout(Duration::from_secs(5), server.next()).await.is_err(), "two ran in one namespace");
}
