//! What a rollout over 1,000 workloads costs the leader between its restarts, and how large its status grows.

use std::time::{Duration, Instant};

use crate::figure::Figure;
use crate::footprint::{PODS_EACH, WORKLOADS};
use crate::harness::*;
use crate::replica::Replica;
use crate::{Size, footprint, machine, subject};

const AT_ONCE: usize = 100;
const SAMPLE_SECONDS: usize = 60;
const A_DAY: u32 = 86_400;
/// It keeps one workload from finishing, so that the spec does not settle and the status keeps every record.
const STRAGGLER: &str = "storefront-service-straggler";

/// Plays the kubelet for the pods that wait for it, but for the straggler's new ones.
async fn start_pods(t: &Sandbox) -> Result<()> {
    let waiting = t
        .get_path(&format!("{}?fieldSelector=status.phase=Pending&limit=500", t.path("Pod", "")?.trim_end_matches('/')))
        .await?;
    let is_held = |pod: &&Value| pod.name().starts_with(STRAGGLER) && pod["metadata"]["labels"]["edit"].is_string();
    machine::concurrently(waiting["items"].items().iter().filter(|pod| !is_held(pod)), async |pod| {
        // Its controller may have deleted it meanwhile.
        Ok(t.patch("Pod", &format!("{}/status", pod.name()), footprint::running()).await.unwrap_or_default())
    })
    .await
}

/// Starts pods until the policy's status has come that far, and gives that status.
async fn run_until(t: &Sandbox, policy: &str, holds: impl Fn(&Value) -> bool) -> Result<Value> {
    let started = Instant::now();
    loop {
        let status = t.get("PodDefaults", policy).await?["status"].take();
        if holds(&status) {
            return Ok(status);
        }
        ensure!(status["rollout"]["halt"].is_null(), "it has halted: {}", status["rollout"]["halt"]);
        ensure!(started.elapsed() < Duration::from_secs(3600), "it does not get there: {}", status["conditions"]);
        start_pods(t).await?;
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    // It is fail-closed, so that a pod which meets a busy machine is tried again and still gets the edit.
    let policy = t.apply_policy("0", subject::policy(0).with(json!({"webhook": {"failurePolicy": "Fail"}}))).await?;
    let count = size.of(WORKLOADS).max(2);
    // Each replaces all of its pods in one step.
    let pace = json!({"progressDeadlineSeconds": A_DAY, "strategy": {"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 0}}});
    machine::concurrently(0..count, async |n| {
        let name = if n == 0 { json!({"metadata": {"name": STRAGGLER}}) } else { json!({}) };
        t.create(footprint::deployment(n).with(json!({"spec": pace})).with(name)).await
    })
    .await?;
    run_until(t, &policy, |status| status["workloads"]["ready"] == count).await?;

    let restart = json!({"maxConcurrent": AT_ONCE, "patienceSeconds": A_DAY, "soakSeconds": 1});
    let edit = json!({"template": {"metadata": {"labels": {"edit": "1"}}}, "rollout": {"restart": restart}});
    t.patch("PodDefaults", &policy, json!({"spec": edit})).await?;
    let has_one_left = |status: &Value| {
        let restarts = status["rollout"]["restarts"].items();
        restarts.len() == count && restarts.iter().filter(|restart| restart["proved"] == true).count() == count - 1
    };
    let status = run_until(t, &policy, has_one_left).await?;

    let leader = Replica::leader(t).await?;
    let cpu = async || anyhow::Ok(machine::sum(&leader.metrics(t).await?, "process_cpu_seconds_total", |_| true));
    machine::quiet(size).await?;
    let (before, started) = (cpu().await?, Instant::now());
    tokio::time::sleep(Duration::from_secs(size.of(SAMPLE_SECONDS) as u64)).await;
    let share = (cpu().await? - before) / started.elapsed().as_secs_f64();
    let what = format!("the leader's CPU between restarts, with {count} workloads and {} pods", count * PODS_EACH);
    Ok(vec![
        Figure::new(what, "cores", [share]).at_most(0.05),
        Figure::new("  the policy's status at its largest", "KiB", [status.to_string().len() as f64 / 1024.0])
            .at_most(256.0),
    ])
}
