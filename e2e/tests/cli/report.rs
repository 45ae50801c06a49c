//! `explain pdef/NAME` and `diff` over what runs in a cluster.

use crate::harness::*;
use crate::readiness::fixtures::workload;

fn giving(value: &str) -> Value {
    json!({"template": {"spec": {"containers": [{"name": "default", "env": [{"name": "CA", "value": value}]}]}}})
}

fn states(output: &Output) -> Result<Vec<String>> {
    Ok(output.json()?["items"]
        .items()
        .iter()
        .map(|it| format!("{} {}", it["name"].text(), it["state"].text()))
        .collect())
}

/// Starts a ReplicaSet and two pods that another project's controller stands for.
async fn start_foreign(t: &Sandbox) -> Result<()> {
    // The garbage collector needs an owner that exists, so a ConfigMap plays the controller.
    let owner = t.create(json!({"kind": "ConfigMap", "metadata": {"name": "controller"}})).await?;
    let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "controller", "uid": owner["metadata"]["uid"], "controller": true});
    let owned = json!({"metadata": {"ownerReferences": [reference]}});
    let set = workload("Deployment", "canary", json!({}), json!({})).with(json!({"kind": "ReplicaSet"}));
    t.create(json!([set.with(owned.clone()), pod("broker-0").with(owned.clone()), pod("broker-1").with(owned)]))
        .await?;
    t.wait_for("ReplicaSet", "canary", "be ready", |it| it["status"]["readyReplicas"] == 1).await?;
    t.wait_ready("Pod", "broker-0").await.map(drop)
}

pub async fn diff_and_the_report_cover_the_pods_of_another_controller(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("ca", giving("old")).await?;
    start_foreign(t).await?;
    let edit = t.file("edit.json", &t.policy("ca", giving("new"))?.to_string())?;

    let output = t.podtailor(&["diff", "-f", &edit, "-o=json"]).await?;
    let items = output.json()?["items"].take();
    ensure!(output.code == 0 && items.items().len() == 2, "{output}");
    for name in ["broker-0", "canary"] {
        assert_eq!(["old", "new"].map(|side| items.named(name)["changes"][0][side]["value"].text()), ["old", "new"]);
    }
    let report = async || states(&t.podtailor(&["explain", &format!("pdef/{policy}"), "-o=json"]).await?);
    assert_eq!(report().await?, ["broker-0 complete", "canary complete"]);
    t.apply_policy("ca", giving("new")).await?;
    assert_eq!(report().await?, ["broker-0 outdated", "canary outdated"]);

    let of_set = t.pods("").await?.into_iter().find(|pod| pod.name().starts_with("canary")).context("it has no pod")?;
    let saved = t.file("pod.yaml", &t.kubectl(&["get", "pod", of_set.name(), "-o=yaml"]).await?)?;
    let piped = t.podtailor(&["explain", "--live", "-f", &saved]).await?.success()?;
    let named = t.podtailor(&["explain", &format!("pod/{}", of_set.name())]).await?.success()?;
    let rows = |text: &str| Vec::from_iter(text.lines().filter(|line| line.starts_with("    ")).map(str::to_owned));
    ensure!(rows(&piped) == rows(&named) && piped.contains("missing"), "{piped}\n{named}");
    Ok(())
}

pub async fn report_needs_only_one_namespaces_rights(t: &Sandbox) -> Result<()> {
    t.create(pod("early")).await?;
    t.apply(t.team_policy("ca", giving("ours"))?).await?;
    t.wait_ready("NamespacedPodDefaults", "ca").await?;
    let own = json!({"env": [{"name": "CA", "value": "own"}]});
    t.apply(json!([
        workload("Deployment", "hiding", json!({}), own),
        workload("Deployment", "web", json!({}), json!({}))
    ]))
    .await?;
    t.create(pod("unwilling").with(json!({"metadata": {"labels": {"podtailor.dev/skip": "true"}}}))).await?;
    t.user_with("ClusterRole", "view", "Pod").await?;

    let output = t.podtailor(&["explain", "npdef/ca", "-o=json", "--as", &t.name("view")]).await?;

    assert_eq!(
        states(&output)?,
        ["hiding partial", "web complete", "early outdated", "unwilling optedOut"],
        "{output}"
    );
    Ok(())
}
