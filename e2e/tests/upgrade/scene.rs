//! What a user has in the cluster before the upgrade.

use super::{CONFIGURATION, Format, rollouts};
use crate::harness::*;
use crate::readiness::fixtures::workload;

/// The value of the label that each policy gives.
pub const GIVEN: &str = "given";
/// Its value on a pod that a rollout has not reached yet.
pub const EARLIER: &str = "earlier";

pub async fn set_up(t: &Sandbox, format: Format) -> Result<()> {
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

    if format.has_tailoring() {
        tokio::try_join!(add_format_2(t), rollouts::set_up(t))?;
    }
    refuse_an_edit(t).await?;
    wait_until_counted(t, format).await?;
    suspend_and_edit_by_hand(&ml).await
}

async fn add_format_2(t: &Sandbox) -> Result<()> {
    // In format 1 every policy has a configuration of its own, which the scene edits by hand for this one.
    t.patch("PodDefaults", &t.name("suspended"), json!({"spec": dedicated(json!({}))})).await?;
    t.wait_ready("PodDefaults", &t.name("suspended")).await?;

    let shop = t.another_namespace("shop", json!({"cost-centre": "4711"})).await?;
    t.apply(include_str!("format_2.yaml")).await?;
    t.wait_ready("PodDefaults", &t.name("tailored")).await?;
    shop.wait_ready("NamespacedPodDefaults", "tracing").await?;
    shop.apply(workload("Deployment", "cart", json!({}), container_to_tailor())).await?;
    shop.wait_ready("Deployment", "cart").await?;
    t.wait_ready("Environment", "served").await.map(drop)
}

/// One that every part of the policy `tailored` acts on. It can run only once its image is rewritten.
pub fn container_to_tailor() -> Value {
    json!({
        "name": "app",
        "image": "registry.example.com/busybox:1",
        "env": [{"name": "LOG_LEVEL", "value": "debug"}],
        "resources": {"requests": {"cpu": "1m"}, "limits": {"cpu": "100m"}},
    })
}

/// The cluster's policies and the teams'.
pub async fn policies(t: &Sandbox, format: Format) -> Result<Vec<Value>> {
    let mut policies = t.list("PodDefaults", "").await?;
    if format.has_tailoring() {
        policies.extend(t.within("").list("NamespacedPodDefaults", "").await?);
    }
    Ok(policies)
}

/// The present state of a policy of either kind.
pub async fn read_again(t: &Sandbox, policy: &Value) -> Result<Value> {
    t.within(policy["metadata"]["namespace"].text()).get(policy["kind"].text(), policy.name()).await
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

/// Waits until each policy counts as current every pod that has its label now, and as outdated only those that a rollout
/// has not reached.
pub async fn wait_until_counted(t: &Sandbox, format: Format) -> Result<()> {
    let mut pods = t.within("").pods("").await?;
    pods.retain(|pod| pod["status"]["phase"] != "Succeeded");
    let mut policies = policies(t, format).await?;
    policies.retain(|policy| policy["spec"]["suspend"] != true && policy["spec"]["webhook"]["enabled"] != false);
    for policy in policies {
        let label = policy.name().trim_start_matches(&t.name(""));
        let count = |value: &str| pods.iter().filter(|pod| pod["metadata"]["labels"][label] == value).count() as u64;
        let (given, earlier) = (count(GIVEN), count(EARLIER));
        ensure!(given > 0, "no pod has the label of {}", policy.name());
        let has_counted = |policy: &Value| {
            let counts = &policy["status"]["pods"];
            counts["current"].as_u64() >= Some(given) && counts["outdated"] == earlier
        };
        let what = format!("count {given} pods as current and {earlier} as outdated");
        let t = t.within(policy["metadata"]["namespace"].text());
        t.wait_for(policy["kind"].text(), policy.name(), &what, has_counted).await?;
    }
    Ok(())
}
