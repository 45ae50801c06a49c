//! "Resources ready", with no pod running: what must not pass `podtailor wait` or an Environment's `dependsOn`.

use std::time::Duration;

use super::fixtures::*;
use crate::harness::*;

pub async fn stateful_set_with_no_running_pod_is_not_ready_and_says_why(t: &Sandbox) -> Result<()> {
    let objects = sample("scenarios/3-ready-means-running.yaml")?.objects(&t.namespace)?;
    let (account, rest): (Vec<_>, Vec<_>) = objects.into_iter().partition(|object| object["kind"] == "ServiceAccount");
    let mut waiter = Waiter::start(t, &["sts/db", "job/migrate", "penv/shop"])?;
    waiter.sees(&["statefulset/db: Progressing (NotFound)"]).await?;

    let mut held_for = async |reason: &str, words: &str| {
        waiter.sees(&[&format!("statefulset/db: Progressing ({reason})"), words]).await?;
        waiter.sees(&[&format!("environment/shop: Progressing ({reason})"), words]).await?;
        t.wait_condition("Environment", "shop", "DependenciesReady=False", reason).await?;
        ensure!(t.find("Deployment", "shop-runtime").await?.is_none(), "the runtime did not wait for {reason}");
        Ok(())
    };
    t.apply(json!(rest)).await?;
    held_for("FailedCreate", "serviceaccount \"db\" not found").await?;
    t.apply(json!(account)).await?;
    held_for("VolumeNotReady", "unbound").await?;

    t.create(json!({
        "kind": "PersistentVolume",
        "metadata": {"name": t.name("data")},
        "spec": {
            "capacity": {"storage": "1Gi"},
            "accessModes": ["ReadWriteOnce"],
            "claimRef": {"namespace": t.namespace, "name": "data-db-0"},
            "hostPath": {"path": format!("/var/lib/{}", t.name("data")), "type": "DirectoryOrCreate"},
        },
    }))
    .await?;
    waiter.exits_with(0).await?;
    assert_eq!(t.get("Deployment", "shop-runtime").await?["status"]["availableReplicas"], 1);
    Ok(())
}

/// Runs a Job that is deleted as it ends, while a `podtailor wait` and the Environment `app` wait for it.
async fn run_short_lived_job(t: &Sandbox, exit_code: u8) -> Result<Waiter> {
    t.apply(empty_environment("app", json!([{"kind": "Job", "name": "seed"}]))).await?;
    let job = workload("Job", "seed", json!({}), gated_exit(exit_code));
    t.apply(job.with(json!({"spec": {"ttlSecondsAfterFinished": 0}}))).await?;
    // The gate keeps the wait going until the Job is long gone.
    let mut waiter = Waiter::start(t, &["job/seed", "deploy/gate"])?;
    waiter.sees(&["job/seed: Progressing (Running)", "1 active"]).await?;
    let is_running = |environment: &Value| environment["status"]["dependencies"][0]["reason"] == "Running";
    let environment = t.wait_for("Environment", "app", "see the Job run", is_running).await?;
    assert_eq!(environment.condition("Ready")["status"], "False");

    release(t, "seed").await?;
    t.wait_gone("Job", "seed").await?;
    Ok(waiter)
}

pub async fn job_is_ready_only_when_complete_even_if_deleted_at_once(t: &Sandbox) -> Result<()> {
    let mut waiter = run_short_lived_job(t, 0).await?;
    waiter.sees(&["job/seed: Ready (Complete)"]).await?;
    waiter.goes_on_for(Duration::from_secs(1)).await?;
    t.apply(healthy("Deployment", "gate").with(json!({"spec": {"replicas": 0}}))).await?;
    waiter.exits_with(0).await?;
    t.wait_ready("Environment", "app").await?;

    // The remembered outcome is no answer for another Job of that name.
    t.apply(healthy("Job", "seed").with(json!({"spec": {"suspend": true}}))).await?;
    t.wait_condition("Environment", "app", "DependenciesReady=False", "Suspended").await.map(drop)
}

pub async fn failed_job_fails_at_once_with_its_exit_code_even_if_deleted_at_once(t: &Sandbox) -> Result<()> {
    let output = run_short_lived_job(t, 64).await?.exits_with(1).await?;
    ensure!(output.stderr.starts_with("error: job/seed: Failed (BackoffLimitExceeded)"), "{output}");
    ensure!(output.stderr.contains("exit code 64"), "{output}");

    let stalled = t.wait_condition("Environment", "app", "Stalled=True", "BackoffLimitExceeded").await?;
    ensure!(stalled["message"].text().contains("exit code 64"), "{stalled}");
    wait(t, &["penv/app"], 1).await.map(drop)
}

pub async fn dependency_that_breaks_holds_changes_but_not_pods_or_scaling(t: &Sandbox) -> Result<()> {
    let refused = workload("Deployment", "db", json!({"serviceAccountName": "absent"}), json!({}));
    let db = |replicas: u8| refused.with(json!({"spec": {"replicas": replicas}}));
    let app = |poolsize: u8, image: &str| {
        let spec = json!({"poolsize": poolsize, "runtime": {"image": image}});
        empty_environment("app", json!([{"kind": "Deployment", "name": "db"}])).with(json!({"spec": spec}))
    };
    t.apply(json!([db(0), app(1, BUSYBOX)])).await?;
    t.wait_ready("Environment", "app").await?;
    let first = t.pods("").await?.pop().context("no pod runs")?;

    t.apply(db(1)).await?;
    t.wait_condition("Environment", "app", "Ready=False", "FailedCreate").await?;
    t.apply(app(2, OTHER_BUSYBOX)).await?;
    t.wait_for("Environment", "app", "have two pods", |app| app["status"]["readyReplicas"] == 2).await?;
    let pods = t.pods("").await?;
    ensure!(pods.iter().any(|pod| pod.name() == first.name()), "{} is gone", first.name());
    ensure!(pods.iter().all(|pod| pod["spec"]["containers"][0]["image"] == BUSYBOX), "{pods:?}");

    t.apply(json!([app(0, OTHER_BUSYBOX), db(0)])).await?;
    t.wait_ready("Environment", "app").await?;
    let runtime = t.get("Deployment", "app-runtime").await?;
    assert_eq!(runtime["spec"]["template"]["spec"]["containers"][0]["image"], OTHER_BUSYBOX);
    Ok(())
}

pub async fn missing_dependency_stalls_at_the_deadline_until_it_comes(t: &Sandbox) -> Result<()> {
    let app = empty_environment("app", json!([{"kind": "StatefulSet", "name": "db"}]));
    t.apply(app.with(json!({"spec": {"progressDeadlineSeconds": 2}}))).await?;
    let stalled = t.wait_condition("Environment", "app", "Stalled=True", "ProgressDeadlineExceeded").await?;
    ensure!(stalled["message"].text().starts_with("StatefulSet/db: not ready for over 2 s; NotFound"), "{stalled}");

    t.apply(healthy("StatefulSet", "db").with(json!({"spec": {"replicas": 0}}))).await?;
    t.wait_ready("Environment", "app").await?;
    eventually("an event for each reason that Ready had", async || {
        let events = t.events("app").await?;
        for reason in ["WaitingForDependencies", "ProgressDeadlineExceeded", "Ready"] {
            ensure!(events.iter().any(|event| event["reason"] == reason), "none for {reason} in {events:?}");
        }
        Ok(())
    })
    .await
}

async fn waits_because(t: &Sandbox, words: &str) -> Result<()> {
    let says_so = |it: &Value| {
        it.condition("Ready")["status"] == "False" && it.condition("Ready")["message"].text().contains(words)
    };
    t.wait_for("Environment", "app", &format!("say {words}"), says_so).await?;
    ensure!(t.find("Deployment", "app-runtime").await?.is_none(), "it did not wait");
    Ok(())
}

pub async fn environment_waits_for_a_claim_and_a_service_and_says_why(t: &Sandbox) -> Result<()> {
    t.apply(empty_environment(
        "app",
        json!([{"kind": "PersistentVolumeClaim", "name": "data"}, {"kind": "Service", "name": "db"}]),
    ))
    .await?;
    waits_because(t, "PersistentVolumeClaim/data: it does not exist").await?;
    t.apply(claim("data", json!({"storageClassName": "gold"}))).await?;
    waits_because(t, "\"gold\" not found").await?;
    t.apply(volume_for(t, "data").with(json!({"spec": {"storageClassName": "gold"}}))).await?;
    t.apply("{kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{port: 80}]}}").await?;
    waits_because(t, "Service/db: no pod has the labels app=db").await?;
    t.apply(healthy("Deployment", "db")).await?;
    t.wait_ready("Environment", "app").await.map(drop)
}

pub async fn environment_waits_for_a_value_in_a_custom_resource(t: &Sandbox) -> Result<()> {
    define(t, "Database").await?;
    t.apply(json!([database("orders", json!({"schema": 6})), healthy("Deployment", "web")])).await?;
    let orders = json!({"apiVersion": "e2e.example.com/v1", "kind": "Database", "name": "orders"});
    t.apply(empty_environment("app", json!([orders]))).await?;
    waits_because(t, "follows no convention").await?;

    let web = json!({"kind": "Deployment", "name": "web", "readyWhen": "jsonpath={.status.readyReplicas}=2"});
    t.apply(empty_environment("app", json!([orders.with(json!({"readyWhen": "jsonpath={.status.schema}=7"})), web])))
        .await?;
    waits_because(t, "Database/orders: waiting for jsonpath={.status.schema}=7: it is \"6\"").await?;
    t.apply(database("orders", json!({"schema": 7}))).await?;
    waits_because(t, "Deployment/web: waiting for jsonpath={.status.readyReplicas}=2: it is \"1\"").await?;
    t.patch("Deployment", "web", json!({"spec": {"replicas": 2}})).await?;
    t.wait_ready("Environment", "app").await?;

    t.delete("Database", "orders").await?;
    t.wait_condition("Environment", "app", "DependenciesReady=False", "NotFound").await.map(drop)
}

pub async fn kind_that_the_chart_does_not_allow_is_stalled_with_the_value_to_set(t: &Sandbox) -> Result<()> {
    define(t, "Queue").await?;
    let depending_on =
        |kind| empty_environment("app", json!([{"apiVersion": "e2e.example.com/v1", "kind": kind, "name": "mail"}]));
    t.apply(depending_on("Quueue")).await?;
    waits_because(t, "the cluster has no kind Quueue").await?;
    t.apply(depending_on("Queue")).await?;
    t.wait_condition("Environment", "app", "Stalled", "KindNotAllowed").await?;
    waits_because(t, "add queues.e2e.example.com to the chart's value environments.dependencyKinds").await
}
