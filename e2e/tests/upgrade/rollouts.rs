//! Two rollouts that the upgrade finds unfinished: one in mid-flight, and one that has halted.

use super::scene::{EARLIER, GIVEN};
use crate::harness::*;
use crate::readiness::fixtures::{MISSING_IMAGE, gated_probe, healthy, workload};

const KIND: &str = "PodDefaults";
/// Each of these ends the name of a policy and of its namespace, and is the label that the policy gives.
pub const MOVING: &str = "moving";
pub const HALTED: &str = "halted";
/// Longer than the test may take, so that the rollout in mid-flight waits for the test.
const AN_HOUR: u32 = 3600;

pub async fn set_up(t: &Sandbox) -> Result<()> {
    tokio::try_join!(hold_in_mid_flight(t), halt(t)).map(drop)
}

/// Leaves `a` restarted, `b` restarting with a new pod that is not ready yet, and `c` waiting for its turn.
async fn hold_in_mid_flight(t: &Sandbox) -> Result<()> {
    let t = &t.another_namespace(MOVING, json!({})).await?;
    let policy = t.apply_policy(MOVING, giving(MOVING, EARLIER)).await?;
    let gated = workload("Deployment", "b", json!({}), gated_probe());
    let gated = gated.with(json!({"spec": {"progressDeadlineSeconds": AN_HOUR}}));
    t.apply(json!([healthy("Deployment", "a"), gated, healthy("Deployment", "c")])).await?;
    make_ready(t, EARLIER).await?;
    for name in ["a", "b", "c"] {
        t.wait_ready("Deployment", name).await?;
    }

    let edit = giving(MOVING, GIVEN).with(json!({"rollout": {"restart": {"patienceSeconds": AN_HOUR}}}));
    t.apply(t.policy(MOVING, edit)?).await?;
    let is_held = |policy: &Value| {
        steps(policy) == ["Restarted", "Restarting"]
            && policy["status"]["rollout"]["restarts"][1]["causeSince"].is_string()
    };
    t.wait_for(KIND, &policy, "wait for its second workload", is_held).await?;
    // The condition follows a few seconds later, and the test compares it across the upgrade.
    t.wait_condition(KIND, &policy, "WorkloadsHealthy=False", "").await?;
    wait_for_pods(t, &[GIVEN, EARLIER, GIVEN, EARLIER]).await
}

/// Leaves `a` broken and restored, and `b` untouched.
async fn halt(t: &Sandbox) -> Result<()> {
    let t = &t.another_namespace(HALTED, json!({})).await?;
    let policy = t.apply_policy(HALTED, giving(HALTED, GIVEN)).await?;
    for name in ["a", "b"] {
        t.apply(healthy("Deployment", name)).await?;
        t.wait_ready("Deployment", name).await?;
    }

    let sidecar = json!({"name": "ship", "image": MISSING_IMAGE, "restartPolicy": "Always"});
    let breaking =
        json!({"template": {"spec": {"initContainers": [sidecar]}}, "rollout": {"restart": {"patienceSeconds": 1}}});
    t.apply(t.policy(HALTED, giving(HALTED, "broken").with(breaking))?).await?;
    t.wait_condition(KIND, &policy, "Stalled", "RolloutHalted").await?;
    t.wait_for(KIND, &policy, "restore its workload", |policy| steps(policy) == ["Restored"]).await?;
    t.wait_condition(KIND, &policy, "WorkloadsHealthy", "").await?;
    wait_for_pods(t, &[GIVEN, GIVEN]).await
}

/// Lets the rollout in mid-flight go on to its end. Over the whole test, no workload may be restarted without need.
pub async fn finish(t: &Sandbox) -> Result<()> {
    let (moving, halted) = (t.within(&t.name(MOVING)), t.within(&t.name(HALTED)));
    make_ready(&moving, GIVEN).await?;
    // The last workload's soak takes a minute by itself.
    t.wait_for(KIND, &t.name(MOVING), "restart its last workload", |policy| steps(policy) == ["Restarted"; 3]).await?;
    let status = t.wait_ready(KIND, &t.name(MOVING)).await?["status"].take();
    let rollout = &status["rollout"];
    ensure!(rollout["ending"] == "Done" && rollout["settledRevision"] == status["revision"], "not settled: {rollout}");
    wait_for_pods(&moving, &[GIVEN; 3]).await?;

    // The halted rollout restarted `a` once to break it, and once to restore it.
    for (t, expected) in [(&moving, &[1, 1, 1][..]), (&halted, &[2, 0])] {
        let deployments = t.list("Deployment", "").await?;
        let restarts =
            Vec::from_iter(deployments.iter().map(|it| it["metadata"]["generation"].as_i64().unwrap_or(0) - 1));
        ensure!(restarts == expected, "the workloads of {} had {restarts:?} restarts, not {expected:?}", t.namespace);
    }
    t.wait_condition(KIND, &t.name(HALTED), "Stalled", "RolloutHalted").await.map(drop)
}

/// Where a policy's rollout stands, without the clocks and the evidence that a leader adds as it follows the workloads.
/// A rollout that began before the upgrade must get no canary.
pub fn position(policy: &Value) -> Value {
    let only = |object: &Value, fields: &[&str]| Value::from_iter(fields.iter().map(|it| (*it, object[it].clone())));
    let rollout = &policy["status"]["rollout"];
    let restarts = rollout["restarts"].items().iter().map(|it| only(it, &["workload", "uid", "step", "generation"]));
    let fields =
        ["settledSpec", "settledRevision", "updated", "pending", "left", "attempt", "ending", "halt", "canary"];
    json!({"rollout": only(rollout, &fields), "restarts": Value::from_iter(restarts)})
}

fn giving(label: &str, value: &str) -> Value {
    json!({"webhook": {"timeoutSeconds": 10}, "template": {"metadata": {"labels": {label: value}}}})
}

fn steps(policy: &Value) -> Vec<&str> {
    policy["status"]["rollout"]["restarts"].items().iter().map(|restart| restart["step"].text()).collect()
}

/// Lets the probe pass in the pod of `b` to which the policy gave this value.
async fn make_ready(t: &Sandbox, value: &str) -> Result<()> {
    eventually(&format!("a running pod of b with {MOVING}={value}"), async || {
        let pod = t.pods(&format!("app=b,{MOVING}={value}")).await?.pop().context("there is none")?;
        t.exec(pod.name(), "app", "touch /dev/shm/go").await.map(drop)
    })
    .await
}

/// Waits until the workloads have only running pods with these values of the policy's label, by workload and value.
async fn wait_for_pods(t: &Sandbox, expected: &[&str]) -> Result<()> {
    let label = t.namespace.trim_start_matches(&t.name(""));
    eventually(&format!("the replaced pods of {} to go", t.namespace), async || {
        let pods = t.list("Pod", "app").await?;
        ensure!(pods.iter().all(|pod| pod["status"]["phase"] == "Running"), "not all are running");
        let labels = pods.iter().map(|pod| &pod["metadata"]["labels"]);
        let mut values = Vec::from_iter(labels.map(|labels| (labels["app"].text(), labels[label].text())));
        values.sort_unstable();
        ensure!(values.iter().map(|(_, value)| value).eq(expected), "there are {values:?}");
        Ok(())
    })
    .await
}
