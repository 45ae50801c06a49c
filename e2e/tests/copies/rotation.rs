//! New content of a tracked source, with real containers.

use std::time::Duration;

use super::*;
use crate::readiness::fixtures::{script, workload};

fn paced(spec: Value) -> Value {
    spec.with(json!({"rollout": {"restart": {"patienceSeconds": 5, "soakSeconds": 1}}}))
}

/// Starts a Deployment that exits if its CA or its key is `bad`, and gives its pod.
async fn fragile(t: &Sandbox) -> Result<Value> {
    let check = script("[ \"$KEY$(cat /etc/ca/ca.crt)\" != bad ] && exec sleep 3600");
    // Without a probe, a container that is about to exit would be Ready for a moment.
    let probe = json!({"readinessProbe": {"exec": {"command": ["pidof", "sleep"]}, "periodSeconds": 1}});
    t.apply(workload("Deployment", "web", json!({}), check.with(probe))).await?;
    t.wait_ready("Deployment", "web").await?;
    only_pod(t).await
}

async fn only_pod(t: &Sandbox) -> Result<Value> {
    eventually("one ready pod", async || {
        let mut pods = t.pods("").await?;
        pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        ensure!(pods.len() == 1 && pods[0].condition("Ready")["status"] == "True", "there are {}", pods.len());
        Ok(pods.remove(0))
    })
    .await
}

async fn ca_in(t: &Sandbox) -> Result<String> {
    t.exec(only_pod(t).await?.name(), "app", "cat /etc/ca/ca.crt").await
}

async fn settled_after(t: &Sandbox, policy: &str, earlier: &Value) -> Result<Value> {
    let is_new =
        |it: &Value| it["status"]["rollout"]["settledRevision"] != earlier["status"]["rollout"]["settledRevision"];
    t.wait_for(KIND, policy, "settle", |it| is_new(it) && it.condition("Ready")["status"] == "True").await
}

pub async fn rotated_ca_is_previewed_staged_and_rolled_out(t: &Sandbox) -> Result<()> {
    t.apply(ca("first")).await?;
    let shop = tenant(t, "shop").await?;
    let policy = t.apply_policy("trust", paced(trusting(t, true))).await?;
    let old_pod = fragile(&shop).await?;
    let edit = ca("second").with(json!({"apiVersion": "v1", "metadata": {"namespace": t.namespace}}));
    let file = t.file("ca.json", &edit.to_string())?;
    let preview = shop.podtailor(&["diff", "-f", &file, "-o", "json"]).await?.json()?;
    assert_eq!((preview["items"].names(), &preview["items"][0]["problems"]), (vec!["web"], &json!([])));
    let foreseen = preview["items"][0]["changes"][0]["new"]["configMap"]["name"].text();

    let before = t.patch(KIND, &policy, json!({"spec": {"rollout": {"percent": 0}}})).await?;
    t.wait_ready(KIND, &policy).await?;
    t.apply(&edit).await?;
    let is_staged = |it: &Value| it["status"]["rollout"]["pending"] == 1 && it.condition("Ready")["status"] == "True";
    let staged = t.wait_for(KIND, &policy, "stage the content", is_staged).await?;
    assert_eq!(format!("ca-{}", staged["status"]["copies"][0]["contentHash"].text()), foreseen);
    assert_eq!(ca_in(&shop).await?, "first");

    t.patch(KIND, &policy, json!({"spec": {"rollout": {"percent": 100}}})).await?;
    let settled = settled_after(t, &policy, &before).await?;
    assert_eq!(ca_in(&shop).await?, "second");
    assert_eq!(settled["status"]["rollout"]["settledCopies"], settled["status"]["copies"]);
    let saved = t.file("pod.json", &old_pod.with(json!({"apiVersion": "v1", "kind": "Pod"})).to_string())?;
    let explained = shop.podtailor(&["explain", "--live", "-f", &saved]).await?.success()?;
    let old_hash = before["status"]["copies"][0]["contentHash"].text();
    assert!(
        explained.contains(&format!("content {old_hash}")) && explained.contains("a new pod gets the content"),
        "{explained}"
    );
    Ok(())
}

pub async fn bad_ca_halts_and_a_new_namespace_gets_the_old_one(t: &Sandbox) -> Result<()> {
    t.apply(ca("first")).await?;
    let shop = tenant(t, "shop").await?;
    let policy = t.apply_policy("trust", paced(trusting(t, true))).await?;
    fragile(&shop).await?;
    t.apply(ca("bad")).await?;
    t.wait_condition(KIND, &policy, "Stalled", "RolloutHalted").await?;
    let halted = t.get(KIND, &policy).await?;

    let bank = tenant(t, "bank").await?;
    fragile(&bank).await?;
    assert_eq!([ca_in(&bank).await?, ca_in(&shop).await?], ["first", "first"]);
    t.wait_for(KIND, &policy, "restore", |it| it["status"]["rollout"]["restarts"][0]["step"] == "Restored").await?;
    t.apply(ca("mended")).await?;
    settled_after(t, &policy, &halted).await?;
    assert_eq!([ca_in(&bank).await?, ca_in(&shop).await?], ["mended", "mended"]);
    Ok(())
}

pub async fn flapping_source_restarts_nothing_until_it_is_still(t: &Sandbox) -> Result<()> {
    t.apply(ca("0")).await?;
    let shop = tenant(t, "shop").await?;
    let policy = t.apply_policy("trust", paced(trusting(t, true))).await?;
    let before = t.get(KIND, &policy).await?;
    fragile(&shop).await?;
    let mut seconds = tokio::time::interval(Duration::from_secs(1));
    for count in 1..=25 {
        seconds.tick().await;
        t.apply(ca(&count.to_string())).await?;
    }
    let flapping = t.get(KIND, &policy).await?;
    assert_eq!(flapping["status"]["revision"], before["status"]["revision"]);
    assert_eq!(flapping.condition("Ready")["reason"], "SourceChanged");

    settled_after(t, &policy, &before).await?;
    assert_eq!(ca_in(&shop).await?, "25");
    assert_eq!(shop.get("Deployment", "web").await?["metadata"]["generation"], 2);
    assert_eq!(shop.list("ConfigMap", "podtailor.dev/copy").await?.len(), 2);
    Ok(())
}

pub async fn halt_says_that_a_secrets_content_cannot_come_back(t: &Sandbox) -> Result<()> {
    t.apply(secret(KEY, "first")).await?;
    let shop = tenant(t, "shop").await?;
    let policy = t.apply_policy("key", paced(keyed(t))).await?;
    fragile(&shop).await?;
    let edit = secret(KEY, "bad").with(json!({"apiVersion": "v1", "metadata": {"namespace": t.namespace}}));
    let preview =
        shop.podtailor(&["diff", "-f", &t.file("key.json", &edit.to_string())?, "-o", "json"]).await?.json()?;
    assert_eq!(preview["items"][0]["changes"], json!([{"path": format!("copies[{KEY}]")}]));

    t.apply(&edit).await?;
    t.wait_condition(KIND, &policy, "Stalled", "RolloutHalted").await?;
    let halted = t.get(KIND, &policy).await?;
    assert!(halted.condition("Stalled")["message"].text().contains("cannot bring back the earlier content of Secret"));
    t.wait_for(KIND, &policy, "stop", |it| it["status"]["rollout"]["restarts"][0]["step"] == "Restored").await?;
    assert_eq!(shop.get("Deployment", "web").await?["metadata"]["generation"], 2);

    t.apply(secret(KEY, "mended")).await?;
    settled_after(t, &policy, &halted).await?;
    assert_eq!(shop.exec(only_pod(&shop).await?.name(), "app", "echo -n $KEY").await?, "mended");
    Ok(())
}
