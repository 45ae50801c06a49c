//! A namespace's editor writes the costliest policies and pods, while pods are created in another namespace. The
//! benchmark uses this file too.

#[path = "../../../src/admission/tests/costly.rs"]
mod costly;

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::time::{Duration, Instant};

use futures::future::{join_all, try_join_all};

use super::replica::{self, Replica};
use crate::harness::*;

const TEAM: &str = "NamespacedPodDefaults";
/// Of each shape: four fill the namespace, and the fifth finds no room.
const POLICIES_OF_A_SHAPE: usize = 5;
/// Far past every bound, and yet small enough for the API server to take.
const OVERSIZE_PERCENT: usize = 500;
const PAUSE: Duration = Duration::from_millis(30);

/// What the rest of the cluster felt.
#[derive(Debug)]
pub struct Harm {
    /// The seconds that each pod of the other namespace took.
    pub waits: Vec<f64>,
    /// How many of those were refused, or lacked their policy.
    pub lost_pods: usize,
    /// Failed probes, restarts and changes of leader.
    pub failures: usize,
    /// The most that any replica grew by, at its peak.
    pub added_mebibytes: f64,
}

/// `victim` is the spec of the other namespace's policy, without a template. Each pod is sent `copies` times at once.
pub async fn measure(t: &Sandbox, victim: Value, copies: usize) -> Result<Harm> {
    let given = json!({"template": {"metadata": {"labels": {"given": "yes"}}}});
    t.apply_policy("victim", victim.with(given.clone())).await?;
    let tenant = t.another_namespace("tenant", json!({})).await?;
    tenant.apply_policy("platform", given.clone()).await?;
    let editor = tenant.user_with("ClusterRole", "edit", TEAM).await?;
    editor.create(tenant.team_policy("ordinary", given)?).await?;
    editor.wait_ready(TEAM, "ordinary").await?;
    editor.delete(TEAM, "ordinary").await?;

    let (replicas, leader) = (Replica::all(t).await?, Replica::leader(t).await?.name);
    let (mut before, failures_before) = (Vec::new(), failures(t).await?);
    for replica in &replicas {
        replica.forget_peak_memory(t).await?;
        before.push(replica.peak_memory_without_code(t).await?);
    }
    let (waits, lost_pods) = (RefCell::default(), Cell::new(0));
    tokio::select! {
        outcome = do_the_worst(&editor, copies) => outcome?,
        never = keep_creating(t, &waits, &lost_pods) => match never {},
    }
    let mut added = 0.0_f64;
    for (replica, before) in replicas.iter().zip(before) {
        added = added.max(replica.peak_memory_without_code(t).await? - before);
    }
    let has_new_leader = replica::lease_holder(t).await? != leader;
    Ok(Harm {
        waits: waits.take(),
        lost_pods: lost_pods.get(),
        failures: failures(t).await? - failures_before + usize::from(has_new_leader),
        added_mebibytes: added / 1024.0,
    })
}

/// The failed probes and the restarts of today's replicas.
async fn failures(t: &Sandbox) -> Result<usize> {
    let mut count = 0;
    for replica in Replica::all(t).await? {
        let events = t.operator().events(&replica.name).await?;
        let failed_probes = events.iter().filter(|event| event["reason"] == "Unhealthy");
        count += replica.restarts() + failed_probes.map(|event| event["count"].as_u64().unwrap_or(1)).sum::<u64>();
    }
    Ok(usize::try_from(count)?)
}

/// Every other pod is large enough to share the slow lane with the tenant's.
async fn keep_creating(t: &Sandbox, waits: &RefCell<Vec<f64>>, lost: &Cell<usize>) -> Infallible {
    let pods = [0, 40_000].map(|bytes| pod("web").with(json!({"metadata": {"annotations": {"a": "a".repeat(bytes)}}})));
    loop {
        for pod in &pods {
            let started = Instant::now();
            let has_its_policy = t.dry_run(pod).await.is_ok_and(|it| it.object["metadata"]["labels"]["given"] == "yes");
            waits.borrow_mut().push(started.elapsed().as_secs_f64());
            lost.set(lost.get() + usize::from(!has_its_policy));
            tokio::time::sleep(PAUSE).await;
        }
    }
}

async fn do_the_worst(editor: &Sandbox, copies: usize) -> Result<()> {
    let pods = Vec::from_iter(costly::PODS.iter().map(|shape| complete_pod(shape.at(100, 0))));
    // Stored ones reach the leader's watches, which judge them by every `match`.
    for (number, pod) in pods.iter().enumerate() {
        editor.create(pod.with(json!({"metadata": {"name": format!("stored-{number}")}}))).await?;
    }
    for shape in &costly::POLICIES {
        let names = Vec::from_iter((0..=POLICIES_OF_A_SHAPE).map(|number| format!("p{number}")));
        for (number, name) in names.iter().enumerate() {
            let percent = if number == POLICIES_OF_A_SHAPE { OVERSIZE_PERCENT } else { 100 };
            editor.create(editor.team_policy(name, shape.at(percent, number))?).await.context(shape.name)?;
        }
        let is_judged = |policy: &Value| ["Ready", "Stalled"].iter().any(|it| policy.condition(it)["status"] == "True");
        for name in &names {
            editor.wait_for(TEAM, name, "be in force or refused", is_judged).await.context(shape.name)?;
        }
        ensure!(editor.get(TEAM, "p0").await?.condition("Ready")["status"] == "True", "{} is refused", shape.name);
        // The API server may refuse some after the webhook has seen them, and the tenant's own may go without a policy.
        join_all(pods.iter().cycle().take(pods.len() * copies).map(|pod| editor.dry_run(pod))).await;
        for name in &names {
            editor.delete(TEAM, name).await?;
        }
    }
    let oversize = complete_pod(costly::PODS[2].at(10 * 100, 0));
    for reply in try_join_all((0..copies).map(|_| editor.dry_run(&oversize))).await? {
        ensure!(reply.warnings.concat().contains("list entries"), "no warning says that the pod is too large");
    }
    Ok(())
}

fn complete_pod(mut content: Value) -> Value {
    let containers = content["spec"]["containers"].as_array_mut().into_iter().flatten();
    containers.for_each(|container| container["image"] = BUSYBOX.into());
    pod("costly").with(content).with(json!({"spec": {"automountServiceAccountToken": false, "schedulerName": "none"}}))
}
