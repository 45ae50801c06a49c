//! What a policy does to the workloads in its scope.

use super::fixtures::*;
use crate::harness::*;

pub async fn missing_service_account_makes_workloads_unhealthy(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("account", json!({"template": {"spec": {"serviceAccountName": "tasks"}}})).await?;
    t.apply(healthy("Deployment", "web")).await?;
    let unhealthy = t.wait_condition("PodDefaults", &policy, "WorkloadsHealthy=False", "CausedByPolicy").await?;
    let message = unhealthy["message"].text();
    ensure!(message.contains("web") && message.contains("FailedCreate"), "{unhealthy}");
    // Counts are written at most once in 5 s, so they can follow the condition.
    let counted_as = async |state: &str| {
        let is_counted = |policy: &Value| policy["status"]["workloads"][state] == 1;
        t.wait_for("PodDefaults", &policy, &format!("count the workload as {state}"), is_counted).await.map(drop)
    };
    counted_as("unhealthy").await?;
    assert_eq!(verdict(t, &format!("pdef/{policy}")).await?["state"], "Ready");

    t.create(json!({"kind": "ServiceAccount", "metadata": {"name": "tasks"}})).await?;
    t.wait_condition("PodDefaults", &policy, "WorkloadsHealthy=True", "").await?;
    counted_as("ready").await
}

pub async fn policy_is_blamed_for_its_sidecar_and_not_for_a_teams_probe(t: &Sandbox) -> Result<()> {
    let probe = json!({"name": "default", "readinessProbe": {"exec": {"command": ["true"]}, "timeoutSeconds": 10}});
    let probes = t.apply_policy("probes", json!({"template": {"spec": {"containers": [probe]}}})).await?;
    let sidecar = json!({"name": "shipper", "image": BUSYBOX}).with(script("exit 3"));
    let for_web = json!({"matchExpressions": [{"key": "app", "operator": "In", "values": ["web"]}]});
    let logs =
        t.apply_policy("logs", json!({"selector": for_web, "template": {"spec": {"containers": [sidecar]}}})).await?;
    let teams = t.apply_policy("team", json!({"template": {"metadata": {"labels": {"team": "red"}}}})).await?;
    let names = async |policy: &str, workloads: &[&str]| {
        let names_all = |policy: &Value| {
            let message = policy.condition("WorkloadsHealthy")["message"].text();
            workloads.iter().all(|workload| message.contains(workload))
        };
        let policy = t.wait_for("PodDefaults", policy, &format!("name {workloads:?}"), names_all).await?;
        anyhow::Ok(policy.condition("WorkloadsHealthy").clone())
    };

    t.apply(json!([workload("Deployment", "api", json!({}), gated_probe()), healthy("Deployment", "web")])).await?;
    assert_eq!(names(&logs, &["/web: CrashLoop"]).await?["reason"], "CausedByPolicy");
    for bystander in [&probes, &teams] {
        assert_eq!(names(bystander, &["/api: ProbeFailed", "/web: CrashLoop"]).await?["reason"], "Unhealthy");
    }

    // The pod of `api` is left as it was, so its cause is still its own, although it is in scope of the sidecar.
    t.apply_policy("logs", json!({"selector": {}, "template": {"spec": {"containers": [sidecar]}}})).await?;
    let both = names(&logs, &["/api: ProbeFailed", "/web: CrashLoop"]).await?;
    let message = both["message"].text();
    ensure!(both["reason"] == "CausedByPolicy" && message.find("/web: ") < message.find("/api: "), "{both}");
    Ok(())
}

pub async fn outdated_workloads_are_listed_until_they_are_restarted(t: &Sandbox) -> Result<()> {
    let list = async |format| t.podtailor(&["status", "--outdated", "-o", format]).await;
    let opted_out = json!({"spec": {"template": {"metadata": {"labels": {"podtailor.dev/skip": "true"}}}}});
    t.apply(json!([healthy("Deployment", "web"), healthy("Deployment", "exempt").with(opted_out)])).await?;
    t.apply(json!([healthy("Job", "import"), pod("bare")])).await?;
    t.wait_for("Job", "import", "have a pod", |job| job["status"]["active"] == 1).await?;
    wait(t, &["deploy/web", "deploy/exempt"], 0).await?;
    assert_eq!(list("table").await?.success()?, "");

    let spec = |team| json!({"namespaceSelector": {}, "template": {"metadata": {"labels": {"team": team}}}});
    let policy = t.apply_policy("team", spec("red")).await?;
    let items = list("json").await?.json()?["items"].take();
    assert_eq!(items.names(), ["web", "import"]);
    assert_eq!(items[0]["outdated"], json!({"pods": 1, "policies": [policy]}));
    let table = list("table").await?.success()?;
    ensure!(table.contains(&format!("1/1       {policy}")), "{table}");
    let names = list("name").await?;
    ensure!(names.stdout == "deployment/web\n", "{names}");
    ensure!(names.stderr.contains("job/import") && names.stderr.contains("/bare"), "{names}");
    assert_eq!(t.podtailor(&["status", "--outdated", "-A", "-o", "name"]).await?.code, 2);

    t.kubectl(&["rollout", "restart", names.stdout.trim()]).await?;
    wait(t, &["deploy/web"], 0).await?;
    assert_eq!(list("name").await?.success()?, "");

    t.apply_policy("team", spec("blue")).await?;
    assert_eq!(list("name").await?.success()?, "deployment/web\n");
    Ok(())
}
