//! What the operator costs a cluster all day: its memory, and its writes while nothing changes.

use std::time::Duration;

use podtailor::cluster::Watch;

use crate::environments::environment;
use crate::figure::Figure;
use crate::harness::*;
use crate::replica::{self, Replica};
use crate::{Size, machine, subject};

pub const WORKLOADS: usize = 1000;
const POLICIES: usize = 30;
pub const PODS_EACH: usize = 10;
/// Longer than a watch lasts, and than any periodic check of the operator's.
const REST: usize = 65;

/// All that the chart lets the operator write, but for the Lease.
const WRITABLE: [&str; 14] = [
    "poddefaults",
    "namespacedpoddefaults",
    "environments",
    "mutatingwebhookconfigurations",
    "podtemplates",
    "deployments",
    "statefulsets",
    "daemonsets",
    "poddisruptionbudgets",
    "services",
    "configmaps",
    "secrets",
    "events",
    "pods",
];
const WRITES: [&str; 5] = ["POST", "PUT", "PATCH", "APPLY", "DELETE"];

/// What each replica has resident now, in KiB.
pub async fn resident(t: &Sandbox) -> Result<Vec<f64>> {
    let mut each = Vec::new();
    for replica in Replica::all(t).await? {
        each.push(machine::sum(&replica.metrics(t).await?, "process_resident_memory_bytes", |_| true) / 1024.0);
    }
    ensure!(each.iter().all(|size| *size > 0.0), "a replica does not report its memory");
    Ok(each)
}

/// The most that any replica has ever had resident, in KiB.
pub async fn peak(t: &Sandbox) -> Result<f64> {
    let mut most = 0.0f64;
    for replica in Replica::all(t).await? {
        most = most.max(replica.peak_memory(t).await?);
    }
    Ok(most)
}

async fn log_lines(t: &Sandbox) -> Result<f64> {
    let mut lines = 0;
    for replica in Replica::all(t).await? {
        lines += t.operator().logs(&replica.name, "").await?.lines().count();
    }
    Ok(lines as f64)
}

/// So that nothing is left in memory from another row.
pub async fn restart(t: &Sandbox) -> Result<()> {
    t.operator().kubectl(&["rollout", "restart", "deployment/podtailor"]).await?;
    replica::settled(t).await
}

pub async fn idle(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    t.apply_policy("one", subject::policy(0)).await?;
    let server = json!({"command": ["httpd", "-f", "-p", "8888"]});
    t.apply(environment("steady", json!({"poolsize": 1, "runtime": {"container": server}}))).await?;
    t.wait_ready("Environment", "steady").await?;
    t.wait_for("PodDefaults", &t.name("one"), "count it", |policy| policy["status"]["workloads"]["ready"] == 1).await?;
    machine::quiet(size).await?;

    let (before, seconds) = (machine::requests(t, &WRITES, &WRITABLE).await?, size.of(REST));
    ensure!(before > 0.0, "the API server does not count writes");
    let lines_before = log_lines(t).await?;
    tokio::time::sleep(Duration::from_secs(seconds as u64)).await;
    let writes = machine::requests(t, &WRITES, &WRITABLE).await? - before;
    let most = resident(t).await?.into_iter().fold(0.0, f64::max);
    Ok(vec![
        Figure::new("memory, idle, of the larger replica", "MiB", [most / 1024.0]).at_most(24.0),
        Figure::new(format!("API writes in {seconds} s at rest, but for the Lease"), "", [writes]).at_most(0.0),
        Figure::new("log lines in that time", "", [log_lines(t).await? - lines_before]).at_most(0.0),
    ])
}

/// Its pods wait for a scheduler that does not exist, so they cost the node nothing.
pub fn deployment(n: usize) -> Value {
    let name = format!("storefront-service-{n}");
    let (labels, spec) = (subject::labels(&name), subject::pod_spec().with(json!({"schedulerName": "none"})));
    let template = json!({"metadata": {"labels": labels}, "spec": spec});
    let spec = json!({"replicas": PODS_EACH, "selector": {"matchLabels": labels}, "template": template});
    json!({"kind": "Deployment", "metadata": {"name": name, "labels": labels}, "spec": spec})
}

/// What a kubelet would write of a pod that has restarted once.
pub fn running() -> Value {
    let (earlier, time) = ("2026-01-01T00:00:00Z", "2026-01-01T01:00:00Z");
    let conditions = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"]
        .map(|name| json!({"type": name, "status": "True", "lastTransitionTime": time}));
    let last = json!({"terminated": {"exitCode": 1, "reason": "Error", "startedAt": earlier, "finishedAt": time}});
    let container =
        json!({"name": "main", "image": BUSYBOX, "imageID": "", "ready": true, "restartCount": 1, "lastState": last});
    json!({"status": {"phase": "Running", "conditions": conditions, "containerStatuses": [container.with(json!({"state": {"running": {"startedAt": time}}}))]}})
}

pub async fn at_scale(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    restart(t).await?;
    // One is fail-closed, so that a pod which meets a busy machine is tried again and still gets its changes.
    let policy = t.apply_policy("0", subject::policy(0).with(json!({"webhook": {"failurePolicy": "Fail"}}))).await?;
    let spec = |n: usize| subject::policy(n).with(if n % 3 == 1 { subject::fitting_match() } else { json!({}) });
    machine::until_ready(t, (1..POLICIES).map(|n| t.policy(&n.to_string(), spec(n))).collect::<Result<_>>()?).await?;
    subject::expect_changes(&t.dry_run(subject::web_pod("web")).await?.object, POLICIES)?;
    let before = resident(t).await?.into_iter().fold(f64::MAX, f64::min);

    let (workloads, pods) = (size.of(WORKLOADS), size.of(WORKLOADS) * PODS_EACH);
    machine::concurrently(0..workloads, async |n| t.create(deployment(n)).await).await?;
    for step in 1..=4 {
        let counted = |policy: &Value| policy["status"]["pods"]["current"].as_u64() >= Some((pods * step / 4) as u64);
        t.wait_for("PodDefaults", &policy, "count the pods", counted).await?;
    }
    let fit = |policy: &Value| policy["status"]["pods"]["matched"] == pods;
    t.wait_for("PodDefaults", &t.name("1"), "count the pods that fit its match", fit).await?;
    let names = t.kubectl(&["get", "pods", "--output=name"]).await?;
    machine::concurrently(names.lines(), async |pod| {
        t.patch("Pod", &format!("{}/status", pod.trim_start_matches("pod/")), running()).await
    })
    .await?;
    machine::quiet(size).await?;
    let filled = peak(t).await?;

    // A new API server cannot resume a watch from before its start, so every replica lists everything again.
    let replicas = Replica::all(t).await?;
    t.restart_api_server().await?;
    eventually("both replicas to list the pods again", async || {
        let pages = machine::requests(t, &["LIST"], &["pods"]).await?;
        ensure!(pages * f64::from(Watch::PAGE_SIZE) >= (replicas.len() * pods) as f64, "{pages} pages were read");
        Ok(())
    })
    .await?;
    machine::quiet(size).await?;
    replica::settled(t).await?;
    let now = Replica::all(t).await?;
    let survived = |old: &Replica| now.iter().any(|replica| replica.container() == old.container());
    ensure!(replicas.iter().any(survived), "every replica restarted, so none listed with a full cache");
    let relisted = peak(t).await?.max(filled);

    let each = |peak: f64| [(peak - before) / (pods + workloads) as f64];
    Ok(vec![
        Figure::new(format!("peak memory for each of {pods} pods and {workloads} workloads"), "KiB", each(filled))
            .at_most(2.0),
        Figure::new("  the same, through a relist", "KiB", each(relisted)).at_most(2.0),
        Figure::new("  the whole replica at its peak", "MiB", [relisted / 1024.0]),
    ])
}
