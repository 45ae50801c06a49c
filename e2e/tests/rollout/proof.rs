//! Histories in which only the pods can tell whether an edit is good.

use super::restarts::{editions, healed, restarts, run, with_bad_sidecar};
use super::*;
use crate::operations::replica::Replica;
use crate::readiness::fixtures::{MISSING_IMAGE, gated_probe, healthy, script, workload};

/// Longer than a test may take.
const AN_HOUR: u32 = 3600;

fn judged(spec: Value, patience: u32, soak: u32) -> Value {
    spec.with(json!({"rollout": {"restart": {"patienceSeconds": patience, "soakSeconds": soak}}}))
}

/// A container that runs under the first edition, and otherwise exits after so many seconds.
fn crashing_after(seconds: u32) -> Value {
    script(&format!("[ $EDIT = 1 ] && exec sleep {AN_HOUR}; sleep {seconds}; exit 1"))
}

/// A container that starts under the first edition, and otherwise stays in the middle of its start, with no cause.
fn never_starting() -> Value {
    json!({"startupProbe": {"exec": {"command": ["sh", "-c", "[ $EDIT = 1 ]"]}, "periodSeconds": 1, "failureThreshold": AN_HOUR}})
}

/// Runs the workloads under the first edition, applies the edit, and gives the policy's name.
async fn edit_over(t: &Sandbox, workloads: &[Value], edit: Value) -> Result<String> {
    let policy = t.apply_policy("fleet", edition("1")).await?;
    run(t, workloads).await?;
    t.apply(t.policy("fleet", edit)?).await?;
    Ok(policy)
}

async fn until(t: &Sandbox, policy: &str, what: &str, holds: impl Fn(&Value) -> bool) -> Result<Value> {
    Ok(t.wait_for(KIND, policy, what, |it| holds(&it["status"]["rollout"])).await?["status"]["rollout"].take())
}

/// Waits for the rollout to settle, and fails if it halts.
async fn settled(t: &Sandbox, policy: &str) -> Result<Value> {
    let rollout = until(t, policy, "end", |it| it["ending"].is_string() || it["halt"].is_string()).await?;
    ensure!(rollout["halt"].is_null(), "it has halted: {}", rollout["halt"]);
    Ok(rollout)
}

async fn halt_of(t: &Sandbox, policy: &str) -> Result<String> {
    Ok(healed(t, policy).await?["status"]["rollout"]["halt"].text().to_owned())
}

fn reasons(rollout: &Value) -> Vec<&str> {
    rollout["passedOver"].items().iter().map(|it| it["reason"].text()).collect()
}

async fn until_canary_rests(t: &Sandbox, policy: &str) -> Result<Value> {
    until(t, policy, "have a canary that is Ready", |it| it["restarts"][0]["readySince"].is_string()).await
}

/// Evicts a pod of the workload, and gives its successor.
async fn evict(t: &Sandbox, app: &str) -> Result<Value> {
    let before = t.pods(&format!("app={app}")).await?;
    let name = before.last().context("it has no pod")?.name();
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
    let file = t.file("eviction.json", &eviction.to_string())?;
    t.kubectl(&["create", "--raw", &format!("{}/eviction", t.path("Pod", name)?), "-f", &file]).await?;
    eventually("the evicted pod's successor", async || {
        let is_new = |pod: &Value| before.iter().all(|old| old["metadata"]["uid"] != pod["metadata"]["uid"]);
        t.pods(&format!("app={app}")).await?.into_iter().find(is_new).context("there is none")
    })
    .await
}

pub async fn evicted_pod_gets_the_settled_spec_during_the_canary_and_a_budget_is_kept(t: &Sandbox) -> Result<()> {
    let spec = json!({"minAvailable": 1, "selector": {"matchLabels": {"app": "a"}}});
    t.apply(json!({"kind": "PodDisruptionBudget", "metadata": {"name": "a"}, "spec": spec})).await?;
    let recreated = healthy("Deployment", "a").with(json!({"spec": {"strategy": {"type": "Recreate"}}}));
    let workloads = [recreated, healthy("Deployment", "b"), healthy("Deployment", "c")];
    let policy = edit_over(t, &workloads, judged(edition("2"), 60, AN_HOUR)).await?;
    let rollout = until_canary_rests(t, &policy).await?;
    assert_eq!(rollout["canary"]["workload"], format!("Deployment {}/b", t.namespace));
    assert_eq!(edition_of(&evict(t, "c").await?), "1");

    t.apply(t.policy("fleet", judged(edition("2"), 60, 1))?).await?;
    assert_eq!(reasons(&settled(t, &policy).await?), ["DisruptionBudget"]);
    assert_eq!((editions(t).await?.concat(), restarts(t).await?), ("122".to_owned(), vec![0, 1, 1]));
    Ok(())
}

pub async fn undo_of_a_failing_restart_halts_the_edit(t: &Sandbox) -> Result<()> {
    let edit = judged(with_bad_sidecar(edition("2")), AN_HOUR, 1);
    let policy = edit_over(t, &[healthy("Deployment", "web")], edit).await?;
    until(t, &policy, "see the cause", |it| it["restarts"][0]["causeSince"].is_string()).await?;
    t.kubectl(&["rollout", "undo", "deployment/web"]).await?;
    let halted = t.wait_condition(KIND, &policy, "Stalled", "RolloutHalted").await?;
    ensure!(halted["message"].text().contains("its restart was undone"), "{halted}");
    t.wait_ready("Deployment", "web").await.map(drop)
}

pub async fn owners_restart_of_a_failing_deployment_does_not_excuse_the_edit(t: &Sandbox) -> Result<()> {
    halts_after_the_owners_restart(t, "Deployment").await
}

pub async fn owners_restart_of_a_failing_stateful_set_does_not_excuse_the_edit(t: &Sandbox) -> Result<()> {
    halts_after_the_owners_restart(t, "StatefulSet").await
}

async fn halts_after_the_owners_restart(t: &Sandbox, kind: &str) -> Result<()> {
    let probe = json!({"readinessProbe": {"exec": {"command": ["sh", "-c", "[ $EDIT = 1 ]"]}, "periodSeconds": 1}});
    let policy = edit_over(t, &[workload(kind, "web", json!({}), probe)], judged(edition("2"), AN_HOUR, 1)).await?;
    until(t, &policy, "see the cause", |it| it["restarts"][0]["causeSince"].is_string()).await?;
    t.kubectl(&["rollout", "restart", &format!("{kind}/web")]).await?;
    let is_observed = |it: &Value| it["status"]["observedGeneration"] == it["metadata"]["generation"];
    t.wait_for(kind, "web", "see the restart", is_observed).await?;

    t.apply(t.policy("fleet", judged(edition("2"), 5, 1))?).await?;
    ensure!(halt_of(t, &policy).await?.starts_with(kind));
    assert_eq!(editions(t).await?, ["1"]);
    Ok(())
}

pub async fn replace_a_partition_and_zero_replicas_prove_nothing(t: &Sandbox) -> Result<()> {
    let [replaced, scaled] = ["a", "b"].map(|name| workload("Deployment", name, json!({}), never_starting()));
    let held =
        healthy("StatefulSet", "db").with(json!({"spec": {"updateStrategy": {"rollingUpdate": {"partition": 1}}}}));
    let policy = t.apply_policy("fleet", edition("1")).await?;
    t.apply(held).await?;
    t.wait_for("StatefulSet", "db", "run", |it| it["status"]["readyReplicas"] == 1).await?;
    run(t, &[replaced.clone(), scaled]).await?;
    t.apply(t.policy("fleet", judged(edition("2"), 60, 1))?).await?;

    t.wait_for("Deployment", "a", "surge", |it| it["status"]["replicas"] == 2).await?;
    t.kubectl(&["replace", "-f", &t.file("a.json", &replaced.to_string())?]).await?;
    t.wait_for("Deployment", "b", "surge", |it| it["status"]["replicas"] == 2).await?;
    t.patch("Deployment", "b", json!({"spec": {"replicas": 0}})).await?;
    let rollout = settled(t, &policy).await?;
    assert_eq!((rollout["ending"].text(), reasons(&rollout)), ("Untried", vec!["Undone", "Partition"]));
    let says_so = |it: &Value| it.condition("Ready")["message"].text().contains("no workload has run");
    t.wait_for(KIND, &policy, "say that it is untried", says_so).await.map(drop)
}

pub async fn only_the_policy_with_the_bad_sidecar_halts(t: &Sandbox) -> Result<()> {
    let good = t.apply_policy("fleet", edition("1")).await?;
    run(t, &[healthy("Deployment", "web")]).await?;
    let edits =
        [t.policy("fleet", judged(edition("2"), 5, 5))?, t.policy("logs", judged(with_bad_sidecar(json!({})), 15, 5))?];
    t.apply(json!(edits)).await?;
    ensure!(halt_of(t, &t.name("logs")).await?.contains("ImagePullFailed"));
    assert_eq!(settled(t, &good).await?["ending"], "Done");
    Ok(())
}

pub async fn evicted_pod_halts_the_edit_and_is_healed(t: &Sandbox) -> Result<()> {
    // The second workload keeps the only turn, so the third is never restarted.
    let picky = workload("Deployment", "c", json!({}), crashing_after(0)).with(json!({"spec": {"replicas": 2}}));
    let workloads = [healthy("Deployment", "a"), workload("Deployment", "b", json!({}), never_starting()), picky];
    let policy = edit_over(t, &workloads, judged(edition("2"), 5, 1)).await?;
    until(t, &policy, "restart the second", |it| it["restarts"].items().len() == 2).await?;
    assert_eq!(edition_of(&evict(t, "c").await?), "2");
    ensure!(halt_of(t, &policy).await?.contains("/c: CrashLoop"));
    assert_eq!(t.wait_ready("Deployment", "c").await?["metadata"]["generation"], 1);
    Ok(())
}

pub async fn crash_during_the_soak_halts_the_edit(t: &Sandbox) -> Result<()> {
    let workloads = [workload("Deployment", "a", json!({}), crashing_after(13)), healthy("Deployment", "b")];
    let policy = edit_over(t, &workloads, judged(edition("2"), 3, 40)).await?;
    ensure!(halt_of(t, &policy).await?.contains("CrashLoop"));
    assert_eq!(restarts(t).await?[1], 0);
    Ok(())
}

pub async fn steady_restart_may_outlast_its_deadline(t: &Sandbox) -> Result<()> {
    let pace = json!({"replicas": 6, "minReadySeconds": 5, "progressDeadlineSeconds": 25, "strategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}});
    let policy =
        edit_over(t, &[healthy("Deployment", "web").with(json!({"spec": pace}))], judged(edition("2"), 5, 1)).await?;
    assert_eq!(settled(t, &policy).await?["ending"], "Done");
    Ok(())
}

pub async fn start_may_take_longer_than_the_patience(t: &Sandbox) -> Result<()> {
    let slow = gated_probe().with(script(&format!("sleep 25; touch /dev/shm/go; exec sleep {AN_HOUR}")));
    let policy = edit_over(t, &[workload("Deployment", "web", json!({}), slow)], judged(edition("2"), 10, 1)).await?;
    assert_eq!(settled(t, &policy).await?["ending"], "Done");
    Ok(())
}

pub async fn owners_bad_image_during_the_soak_halts_nothing(t: &Sandbox) -> Result<()> {
    let canary = healthy("Deployment", "a").with(json!({"spec": {"progressDeadlineSeconds": 20}}));
    let policy = edit_over(t, &[canary, healthy("Deployment", "b")], judged(edition("2"), 3, 15)).await?;
    until_canary_rests(t, &policy).await?;
    t.kubectl(&["set", "image", "deployment/a", &format!("app={MISSING_IMAGE}")]).await?;
    assert_eq!(settled(t, &policy).await?["provedBy"], format!("Deployment {}/b", t.namespace));
    Ok(())
}

pub async fn restart_without_quota_is_undone(t: &Sandbox) -> Result<()> {
    let policy =
        t.apply_policy("fleet", edition("1").with(json!({"namespaces": [t.namespace, t.name("roomy")]}))).await?;
    let roomy = t.another_namespace("roomy", json!({})).await?;
    tokio::try_join!(async { run(t, &[healthy("Deployment", "web")]).await }, async {
        run(&roomy, &[healthy("Deployment", "web")]).await
    })?;
    t.apply(json!({"kind": "ResourceQuota", "metadata": {"name": "full"}, "spec": {"hard": {"pods": 1}}})).await?;
    t.wait_for("ResourceQuota", "full", "count", |it| it["status"]["used"]["pods"] == "1").await?;
    t.patch(KIND, &policy, json!({"spec": judged(edition("2"), 5, 1)})).await?;
    let rollout = settled(t, &policy).await?;
    assert_eq!((rollout["ending"].text(), reasons(&rollout)), ("Done", vec!["NoRoom"]));
    let restored = t.wait_ready("Deployment", "web").await?;
    ensure!(restored["spec"]["template"]["metadata"]["annotations"].is_null(), "it keeps its mark");
    assert_eq!([editions(t).await?, editions(&roomy).await?], [["1"], ["2"]]);
    Ok(())
}

pub async fn edit_reaches_the_selected_namespaces_first(t: &Sandbox) -> Result<()> {
    let dev = t.another_namespace("dev", json!({"stage": "dev"})).await?;
    let scope = json!({"namespaces": [t.namespace, dev.namespace]});
    t.apply_policy("fleet", edition("1").with(scope.clone())).await?;
    let first = json!({"rollout": {"namespaceSelector": {"matchLabels": {"stage": "dev"}}}});
    let policy = t.apply_policy("fleet", edition("2").with(scope).with(first)).await?;
    assert_eq!(
        [&dev.dry_run(pod("new")).await?.object, &t.dry_run(pod("new")).await?.object].map(edition_of),
        ["2", "1"]
    );
    let is_settled = |it: &Value| it["status"]["rollout"]["settledRevision"] == it["status"]["revision"];
    ensure!(!is_settled(&t.get(KIND, &policy).await?), "it has settled with a namespace left out");
    t.label_namespace(json!({"stage": "dev"})).await?;
    t.wait_for(KIND, &policy, "settle", is_settled).await.map(drop)
}

pub async fn leader_may_be_killed_at_each_step(t: &Sandbox) -> Result<()> {
    // Otherwise a pod whose call goes to the replica that was just killed would be created without the policy.
    let fail_closed = |spec| judged(spec, 15, 15).with(json!({"webhook": {"failurePolicy": "Fail"}}));
    let policy =
        edit_over(t, &[healthy("Deployment", "a"), healthy("Deployment", "b")], fail_closed(edition("2"))).await?;
    let kill_after = async |steps: &[&str]| {
        for step in steps {
            until(t, &policy, step, |it| it.pointer(step).is_some() || it["ending"].is_string()).await?;
            Replica::leader(t).await?.kill(t).await?;
        }
        anyhow::Ok(())
    };
    kill_after(&["/attempt", "/restarts/0", "/provedBy", "/restarts/1"]).await?;
    assert_eq!(settled(t, &policy).await?["ending"], "Done");
    assert_eq!(restarts(t).await?, [1, 1]);

    t.apply(t.policy("fleet", fail_closed(with_bad_sidecar(edition("3"))))?).await?;
    until(t, &policy, "begin", |it| it["ending"].is_null()).await?;
    kill_after(&["/restarts/0/causeSince", "/halt"]).await?;
    healed(t, &policy).await?;
    assert_eq!((editions(t).await?.concat(), restarts(t).await?[1]), ("22".to_owned(), 1));
    Ok(())
}
