//! A Helm release of many kinds, under `podtailor wait`, `helm --wait` and `kubectl wait`.

use super::fixtures::*;
use crate::harness::*;

fn stateful_set(name: &str, claim_spec: Value) -> Value {
    let mount = json!({"volumeMounts": [{"name": "data", "mountPath": "/data"}]});
    workload("StatefulSet", name, json!({}), mount)
        .with(json!({"spec": {"volumeClaimTemplates": [claim("data", claim_spec)]}}))
}

fn cron_job(name: &str, container: Value) -> Value {
    let spec =
        json!({"schedule": "0 0 29 2 *", "jobTemplate": {"spec": workload("Job", name, json!({}), container)["spec"]}});
    json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name}, "spec": spec})
}

fn service(name: &str, app: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": {"selector": {"app": app}, "ports": [{"port": 80}]}})
}

fn chart(t: &Sandbox, name: &str, objects: &[Value]) -> Result<String> {
    t.file(&format!("{name}/Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}")?;
    let documents = Vec::from_iter(objects.iter().map(podtailor::manifest::to_yaml));
    t.file(&format!("{name}/templates/all.yaml"), &documents.join("---\n"))?;
    Ok(t.folder().join(name).display().to_string())
}

/// Installs a release, and runs its CronJob, as its schedule would.
async fn install(t: &Sandbox, name: &str, objects: &[Value]) -> Result<String> {
    let chart = chart(t, name, objects)?;
    t.helm(&["install", name, &chart]).await?;
    for cron_job in objects.iter().filter(|object| object["kind"] == "CronJob") {
        t.kubectl(&[
            "create",
            "job",
            &format!("{}-1", cron_job.name()),
            &format!("--from=cronjob/{}", cron_job.name()),
        ])
        .await?;
    }
    Ok(chart)
}

async fn gate(t: &Sandbox, release: &str, flags: &str) -> Result<Output> {
    let podtailor = env!("CARGO_BIN_EXE_podtailor");
    t.run("sh", &["-c", &format!("helm get manifest {release} | '{podtailor}' wait -f - {flags}")]).await
}

pub async fn healthy_release_passes(t: &Sandbox) -> Result<()> {
    define(t, "Database").await?;
    t.apply(volume_for(t, "data-cache-0")).await?;
    let parts = [
        healthy("Deployment", "web"),
        stateful_set("cache", json!({})),
        workload("Job", "seed", json!({}), script("true")),
        cron_job("report", script("true")),
        service("web", "web"),
        database("orders", json!({"conditions": [{"type": "Ready", "status": "True"}]})),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "keys"}}),
    ];
    let chart = install(t, "shop", &parts).await?;
    let printed = gate(t, "shop", "--timeout=3m --fail-fast=2m").await?.success()?;
    for part in &parts {
        let line = format!("{}/{}: Ready", part["kind"].text().to_lowercase(), part.name());
        ensure!(printed.replace(".e2e.example.com", "").contains(&line), "no {line:?} in {printed}");
    }
    t.helm(&["upgrade", "shop", &chart, "--wait", "--wait-for-jobs", "--timeout=1m"]).await?;

    // No one condition is common to all kinds.
    let manifest = t.file("shop.yaml", &t.helm(&["get", "manifest", "shop"]).await?)?;
    assert_eq!(t.run("kubectl", &["wait", "-f", &manifest, "--for=condition=Ready", "--timeout=1s"]).await?.code, 1);
    Ok(())
}

/// docs/guides/wait-for-a-release.md has this table.
pub async fn release_that_is_broken_in_any_part_fails_or_names_the_cause(t: &Sandbox) -> Result<()> {
    define(t, "Database").await?;
    let stalled = json!({"conditions": [{"type": "Stalled", "status": "True", "reason": "BadVersion", "message": "no version 99"}]});
    let (fails, times_out) = (1, 3);
    let (passes, runs_out) = (None, Some("deadline exceeded"));
    // The part, our exit code, reason and words, and Helm's error.
    let parts = [
        (
            workload("Deployment", "web", json!({}), json!({"image": MISSING_IMAGE})),
            fails,
            "ImagePullFailed",
            MISSING_IMAGE,
            runs_out,
        ),
        (
            stateful_set("cache", json!({"storageClassName": "gold"})),
            fails,
            "VolumeNotReady",
            "\"gold\" not found",
            runs_out,
        ),
        (
            workload("Job", "seed", json!({}), script("echo no such table; exit 3")),
            fails,
            "BackoffLimitExceeded",
            "no such table",
            Some("status: Failed"),
        ),
        (cron_job("report", json!({"image": MISSING_IMAGE})), fails, "ImagePullFailed", "job report-1", passes),
        (service("api", "apii"), times_out, "NoEndpoints", "no pod has the labels app=apii", passes),
        (database("orders", stalled), fails, "BadVersion", "no version 99", Some("no version 99")),
        (database("stock", json!({"phase": "Failed", "message": "no disk"})), fails, "Failed", "no disk", passes),
    ];
    let mut charts = Vec::new();
    for (part, ..) in &parts {
        charts.push(install(t, part.name(), std::slice::from_ref(part)).await?);
    }
    for ((part, code, reason, words, helm_error), chart) in parts.iter().zip(&charts) {
        eventually(&format!("{} to show {reason}", part.name()), async || {
            let ours = gate(t, part.name(), "--timeout=30s --fail-fast=1s --logs").await?;
            let printed = format!("{}{}", ours.stdout, ours.stderr);
            // A reason that only repeats the state is printed once.
            let has_reason = printed.contains(&format!("({reason})")) || printed.contains(&format!(": {reason}: "));
            ensure!(ours.code == *code && has_reason && printed.contains(words), "{ours}");
            Ok(())
        })
        .await?;
        let patience = if *helm_error == runs_out { "--timeout=10s" } else { "--timeout=1m" };
        let helm = t.run("helm", &["upgrade", part.name(), chart, "--wait", "--wait-for-jobs", patience]).await?;
        ensure!(helm_error.map_or(helm.code == 0, |error| helm.stderr.contains(error)), "{}: {helm}", part.name());
        ensure!(helm.stderr.contains(words) == (*helm_error == Some(words)), "{}: {helm}", part.name());
        let condition = match part["kind"].text() {
            "Deployment" => "--for=condition=Available",
            "Job" => "--for=condition=Complete",
            _ => "--for=condition=Ready",
        };
        let object = format!("{}/{}", part["kind"].text(), part.name());
        let kubectl = t.run("kubectl", &["wait", &object, condition, "--timeout=1s"]).await?;
        ensure!(kubectl.stderr.contains("timed out") && !kubectl.stderr.contains(words), "{object}: {kubectl}");
    }
    Ok(())
}
