//! Making, repairing and deleting copies.

use std::time::Duration;

use super::*;

pub async fn pod_in_a_namespace_made_a_moment_before_reads_the_ca(t: &Sandbox) -> Result<()> {
    let tracking = json!({"argocd.argoproj.io/tracking-id": "base:/ConfigMap:platform/ca"});
    t.apply(
        ca("first")
            .with(json!({"metadata": {"annotations": tracking, "labels": {"app.kubernetes.io/instance": "base"}}})),
    )
    .await?;
    t.apply_policy("trust", trusting(t, true)).await?;
    let outside = t.another_namespace("outside", json!({})).await?;
    let shop = tenant(t, "shop").await?;
    shop.create(pod("web")).await?;
    shop.wait_ready("Pod", "web").await?;
    assert_eq!(shop.exec("web", "main", "cat /etc/ca/ca.crt").await?, "first");

    let copies = shop.list("ConfigMap", "podtailor.dev/copy").await?;
    assert_eq!(copies.len(), 1);
    // Argo CD would prune an object that had the source's marks.
    assert!(!copies[0]["metadata"].to_string().contains("base"), "{}", copies[0]);
    assert_eq!((&copies[0]["immutable"], &copies[0]["metadata"]["ownerReferences"]), (&json!(true), &Value::Null));
    assert!(outside.list("ConfigMap", "podtailor.dev/copy").await?.is_empty());
    Ok(())
}

pub async fn untracked_secret_follows_its_source_and_is_repaired(t: &Sandbox) -> Result<()> {
    t.apply(secret(REGISTRY, "one")).await?;
    let (shop, leaving) = (tenant(t, "shop").await?, tenant(t, "leaving").await?);
    let outside = t.another_namespace("outside", json!({})).await?;
    let pulling = json!({"copies": [entry(t, "Secret", REGISTRY)], "template": {"spec": {"imagePullSecrets": [{"name": REGISTRY}]}}});
    let policy = t.apply_policy("pulling", for_tenants(pulling)).await?;
    let revision = t.get(KIND, &policy).await?["status"]["revision"].take();
    assert_eq!(leaving.get("Secret", REGISTRY).await?["data"], json!({"key": "b25l"}));
    leaving.label_namespace(json!({"tier": null})).await?;
    t.wait_for(KIND, &policy, "leave a namespace", |it| it["status"]["copyCounts"]["current"] == 1).await?;

    t.apply(secret(REGISTRY, "two")).await?;
    let is_right =
        |it: &Value| it["data"] == json!({"key": "dHdv"}) && it["type"] == "Opaque" && it["immutable"] != true;
    let copy = shop.wait_for("Secret", REGISTRY, "follow its source", is_right).await?;
    for edit in [json!({"data": {"key": "eA==", "extra": "eA=="}}), json!({"immutable": true})] {
        shop.patch("Secret", REGISTRY, edit).await?;
        shop.wait_for("Secret", REGISTRY, "be repaired", is_right).await?;
    }
    let retyped = copy.with(
        json!({"type": "example.com/other", "metadata": {"uid": null, "resourceVersion": null, "managedFields": null}}),
    );
    eventually("to put another type in its place", async || {
        shop.delete("Secret", REGISTRY).await?;
        shop.create(&retyped).await
    })
    .await?;
    shop.wait_for("Secret", REGISTRY, "get its type back", is_right).await?;

    assert_eq!(t.get(KIND, &policy).await?["status"]["revision"], revision);
    assert_eq!(leaving.get("Secret", REGISTRY).await?["data"], json!({"key": "b25l"}));
    assert!(outside.find("Secret", REGISTRY).await?.is_none());
    Ok(())
}

pub async fn missing_source_holds_a_new_policy_and_deletes_nothing(t: &Sandbox) -> Result<()> {
    let shop = tenant(t, "shop").await?;
    let policy = t.apply(t.policy("trust", trusting(t, false))?).await?.name().to_owned();
    let waiting = t.wait_condition(KIND, &policy, "Reconciling", "WaitingForDependencies").await?;
    assert!(waiting["message"].text().contains(&format!("{}/ca, which does not exist", t.namespace)));
    t.apply(ca("first")).await?;
    t.wait_ready(KIND, &policy).await?;
    let copy = shop.get("ConfigMap", "ca").await?;

    t.delete("ConfigMap", "ca").await?;
    let status = lacking(t, &policy, "Missing", &["does not exist, so its copies stay"]).await?;
    assert_eq!(status.condition("Ready")["status"], "True");
    consistently("the copy stays", Duration::from_secs(75), async || {
        ensure!(shop.get("ConfigMap", "ca").await?["metadata"] == copy["metadata"], "it has changed");
        Ok(())
    })
    .await
}

pub async fn foreign_object_a_rival_and_a_quota_hold_up_nothing(t: &Sandbox) -> Result<()> {
    t.apply(ca("first")).await?;
    let audit = t.another_namespace("audit", json!({})).await?;
    audit.apply(ca("audited")).await?;
    let (own, bank, full) = (tenant(t, "own").await?, tenant(t, "bank").await?, tenant(t, "full").await?);
    let theirs = own.apply(ca("theirs")).await?;
    full.apply(json!({"kind": "ResourceQuota", "metadata": {"name": "few"}, "spec": {"hard": {"configmaps": "0"}}}))
        .await?;
    full.wait_for("ResourceQuota", "few", "be counted", |it| !it["status"]["used"].is_null()).await?;

    let policy = t.apply_policy("trust", trusting(t, false)).await?;
    let stronger = json!({"namespaces": [bank.namespace], "priority": 1, "copies": [entry(&audit, "ConfigMap", "ca")]});
    let stronger = t.apply_policy("regulated", stronger).await?;
    assert_eq!(bank.get("ConfigMap", "ca").await?["data"]["ca.crt"], "audited");
    lacking(t, &policy, "Missing", &[&full.namespace, "exceeded quota"]).await?;
    full.delete("ResourceQuota", "few").await?;
    let status =
        lacking(t, &policy, "Conflict", &[&format!("{}/ca is someone else's", own.namespace), &stronger]).await?;
    assert_eq!(status["status"]["copyCounts"], json!({"current": 1, "conflict": 2, "refused": 0, "withoutSource": 0}));
    assert_eq!(own.get("ConfigMap", "ca").await?["metadata"], theirs["metadata"]);

    own.delete("ConfigMap", "ca").await?;
    t.delete(KIND, &stronger).await?;
    for namespace in [own, bank] {
        namespace.wait_for("ConfigMap", "ca", "be the copy", |it| it["data"]["ca.crt"] == "first").await?;
    }
    Ok(())
}

pub async fn copy_outlives_its_policy_only_while_something_names_it(t: &Sandbox) -> Result<()> {
    t.apply(ca("first")).await?;
    let (running, nightly, empty) =
        (tenant(t, "running").await?, tenant(t, "nightly").await?, tenant(t, "empty").await?);
    let policy = t.apply_policy("trust", trusting(t, false)).await?;
    running.create(pod("web")).await?;
    let job = pod("")["spec"]
        .with(json!({"restartPolicy": "Never", "volumes": [{"name": "ca", "configMap": {"name": "ca"}}]}));
    let schedule =
        json!({"schedule": "0 0 1 1 *", "suspend": true, "jobTemplate": {"spec": {"template": {"spec": job}}}});
    nightly.create(json!({"kind": "CronJob", "metadata": {"name": "report"}, "spec": schedule})).await?;

    t.delete(KIND, &policy).await?;
    empty.wait_gone("ConfigMap", "ca").await?;
    running.get("ConfigMap", "ca").await?;
    running.delete("Pod", "web").await?;
    running.wait_gone("ConfigMap", "ca").await?;
    nightly.get("ConfigMap", "ca").await.map(drop)
}

pub async fn converted_kyverno_policy_brings_its_pull_secret_to_a_new_namespace(t: &Sandbox) -> Result<()> {
    t.apply(secret(REGISTRY, "one")).await?;
    let theirs = std::fs::read_to_string(repository("docs/examples/kyverno.yaml"))?
        .replace("name: registry", &format!("name: {REGISTRY}"))
        .replace("namespace: platform", &format!("namespace: {}", t.namespace))
        .replace("tier: tenant", &format!("pulls: {}", t.namespace))
        .replace("name: pull", &format!("name: {}", t.name("pull")));
    let converted = t.podtailor(&["convert", "-o", "json", "-f", &t.file("theirs.yaml", &theirs)?]).await?.json()?;
    for policy in converted["items"].items() {
        t.apply(policy).await?;
        t.wait_ready(KIND, policy.name()).await?;
    }

    let shop = t.another_namespace("shop", json!({"pulls": t.namespace})).await?;
    shop.create(pod("web")).await?;
    assert_eq!(shop.wait_ready("Pod", "web").await?["spec"]["imagePullSecrets"], json!([{"name": REGISTRY}]));
    shop.wait_for("Secret", REGISTRY, "have the source's content", |it| it["data"] == json!({"key": "b25l"}))
        .await
        .map(drop)
}

pub async fn suspended_policy_freezes_a_shared_copy_and_keeps_no_new_namespace_from_it(t: &Sandbox) -> Result<()> {
    t.apply(ca("first")).await?;
    let shop = tenant(t, "shop").await?;
    let copying = for_tenants(json!({"copies": [entry(t, "ConfigMap", "ca")]}));
    let active = t.apply_policy("active", &copying).await?;
    let paused = t.apply_policy("paused", &copying).await?;
    t.patch(KIND, &paused, json!({"spec": {"suspend": true}})).await?;
    t.wait_condition(KIND, &paused, "Suspended", "").await?;

    t.apply(ca("second")).await?;
    lacking(t, &active, "Missing", &[&shop.namespace, &paused, "is suspended"]).await?;
    let late = tenant(t, "late").await?;
    late.wait_exists("ConfigMap", "ca").await?;
    assert_eq!(shop.get("ConfigMap", "ca").await?["data"]["ca.crt"], "first");
    Ok(())
}
