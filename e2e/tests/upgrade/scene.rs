//! What a user has in the cluster before the upgrade.

use crate::harness::*;

use super::CONFIGURATION;

/// The value of the label that each policy gives.
pub const GIVEN: &str = "given";

pub async fn set_up(t: &Sandbox) -> Result<()> {
    let ml = t.another_namespace("ml", json!({"team": "ml"})).await?;
    t.another_namespace("plain", json!({})).await?;
    t.apply(include_str!("policies.yaml")).await?;
    for policy in t.list("PodDefaults", "").await? {
        t.wait_ready("PodDefaults", policy.name()).await?;
    }

    t.apply(include_str!("workloads.yaml")).await?;
    for environment in t.list("Environment", "").await? {
        t.wait_ready("Environment", environment.name()).await?;
    }
    ml.wait_ready("Pod", "task").await?;
    t.delete("Job", "seed").await?;
    eventually("the deleted Job's pod to go", async || {
        ensure!(t.list("Pod", "job-name=seed").await?.is_empty(), "it is still there");
        Ok(())
    })
    .await?;

    refuse_an_edit(t).await?;
    wait_until_counted(t).await?;
    suspend_and_edit_by_hand(&ml).await
}

async fn refuse_an_edit(t: &Sandbox) -> Result<()> {
    let name = t.name("refused");
    let no_handler = json!({"containers": [{"name": "default", "readinessProbe": {"periodSeconds": 5}}]});
    let template = json!({"metadata": {"labels": {"refused": "edited"}}, "spec": no_handler});
    t.patch("PodDefaults", &name, json!({"spec": {"template": template}})).await?;
    t.wait_condition("PodDefaults", &name, "Stalled", "InvalidSpec").await.map(drop)
}

async fn suspend_and_edit_by_hand(t: &Sandbox) -> Result<()> {
    let name = t.name("suspended");
    t.patch("PodDefaults", &name, json!({"spec": {"suspend": true}})).await?;
    t.wait_condition("PodDefaults", &name, "Suspended", "").await?;
    let timeout = json!([{"op": "replace", "path": "/webhooks/0/timeoutSeconds", "value": 9}]);
    t.patch(CONFIGURATION, &configuration_of(&name), timeout).await?;
    let label = json!({"template": {"metadata": {"labels": {"suspended": "edited"}}}});
    t.patch("PodTemplate", &name, label).await.map(drop)
}

/// Waits until each policy counts as current every pod that has its label now, and none as outdated.
pub async fn wait_until_counted(t: &Sandbox) -> Result<()> {
    let mut pods = t.within("").pods("").await?;
    pods.retain(|pod| pod["status"]["phase"] != "Succeeded");
    let mut policies = t.list("PodDefaults", "").await?;
    policies.retain(|policy| policy["spec"]["suspend"] != true && policy["spec"]["webhook"]["enabled"] != false);
    for policy in policies {
        let label = policy.name().trim_start_matches(&t.name(""));
        let given = pods.iter().filter(|pod| pod["metadata"]["labels"][label] == GIVEN).count() as u64;
        ensure!(given > 0, "no pod has the label of {}", policy.name());
        let has_counted = |policy: &Value| {
            let counts = &policy["status"]["pods"];
            counts["current"].as_u64() >= Some(given) && counts["outdated"] == 0
        };
        t.wait_for("PodDefaults", policy.name(), &format!("count {given} pods as current"), has_counted).await?;
    }
    Ok(())
}
