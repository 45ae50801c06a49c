//! Pods that a withdrawn revision has stranded, with real containers.

use std::time::Duration;

use super::*;
use crate::operations::replica::{self, Replica};
use crate::readiness::fixtures::{MISSING_IMAGE, healthy, script, workload};

#[derive(Clone, Copy, Debug)]
enum WayBack {
    Revert,
    Deletion,
    SwitchOff,
}

fn with_sidecar(fields: Value) -> Value {
    let sidecar = json!({"name": "ship", "image": BUSYBOX}).with(fields);
    json!({"template": {"spec": {"containers": [sidecar]}}})
}

fn unpullable() -> Value {
    with_sidecar(json!({"image": MISSING_IMAGE}))
}

/// A StatefulSet whose application exits when a policy gives it `EDIT=bad`.
fn fragile(name: &str) -> Value {
    workload("StatefulSet", name, json!({}), script("[ \"$EDIT\" != bad ] && exec sleep 3600"))
}

/// Waits until a container of the pod has failed to be pulled or is down after a crash, and returns the pod's UID.
async fn broken(t: &Sandbox, pod: &str) -> Result<Value> {
    let is_broken = |container: &Value| {
        container["restartCount"].as_u64() >= Some(1) && container["ready"] == false
            || matches!(container["state"]["waiting"]["reason"].text(), "ErrImagePull" | "ImagePullBackOff")
    };
    let has_one = |pod: &Value| pod["status"]["containerStatuses"].items().iter().any(is_broken);
    Ok(t.wait_for("Pod", pod, "break", has_one).await?["metadata"]["uid"].take())
}

async fn replaced(t: &Sandbox, pod: &str, uid: &Value) -> Result<Value> {
    let is_sound = |pod: &Value| pod["metadata"]["uid"] != *uid && pod.condition("Ready")["status"] == "True";
    t.wait_for("Pod", pod, "be replaced by a sound one", is_sound).await
}

async fn ensure_stays(t: &Sandbox, pod: &str, uid: &Value) -> Result<()> {
    let metadata = t.get("Pod", pod).await?["metadata"].take();
    ensure!(metadata["uid"] == *uid && metadata["deletionTimestamp"].is_null(), "{pod} was deleted");
    Ok(())
}

async fn wait_for_event(t: &Sandbox, workload: &str, policy: &str) -> Result<()> {
    eventually("the event PodReplaced", async || {
        let events = events_of(t, workload, "PodReplaced").await?;
        ensure!(events.len() == 1 && events[0]["message"].text().contains(policy), "{events:?}");
        Ok(())
    })
    .await
}

/// Breaks a StatefulSet's only pod with the edit `bad`, and takes that back in each way, each in its own namespace.
async fn heals_each_way(t: &Sandbox, bad: &Value) -> Result<()> {
    let heals = async |way: WayBack| {
        let name = format!("{way:?}").to_lowercase();
        let t = &t.another_namespace(&name, json!({})).await?;
        let policy = t.apply_policy(&name, edition("good")).await?;
        t.apply(fragile("db")).await?;
        t.wait_ready("StatefulSet", "db").await?;
        if bad["rollout"].is_null() {
            t.apply_policy(&name, bad).await?;
            t.delete("Pod", "db-0").await?;
        } else {
            t.apply(t.policy(&name, bad)?).await?;
        }
        let uid = broken(t, "db-0").await?;

        match way {
            WayBack::Revert => drop(t.apply(t.policy(&name, edition("good"))?).await?),
            WayBack::Deletion => t.delete(KIND, &policy).await?,
            WayBack::SwitchOff => drop(t.patch(KIND, &policy, json!({"spec": {"webhook": {"enabled": false}}})).await?),
        }
        let pod = replaced(t, "db-0", &uid).await?;
        assert_eq!(edition_of(&pod), if matches!(way, WayBack::Revert) { "good" } else { "" }, "{way:?}");
        wait_for_event(t, "db", &policy).await?;
        let series = format!("podtailor_policy_healed_total{{policy=\"{policy}\"}} 1\n");
        ensure!(Replica::leader(t).await?.metrics(t).await?.contains(&series), "there is no {series}");
        anyhow::Ok(())
    };
    tokio::try_join!(heals(WayBack::Revert), heals(WayBack::Deletion), heals(WayBack::SwitchOff)).map(drop)
}

pub async fn stranded_pod_goes_after_a_revert_a_deletion_and_a_switch_off(t: &Sandbox) -> Result<()> {
    heals_each_way(t, &unpullable()).await
}

/// Nothing but the restart's mark says that the edit is to blame: the cause lies in the pod's own container.
pub async fn stranded_pod_goes_when_a_rollout_is_cut_short_in_those_ways(t: &Sandbox) -> Result<()> {
    heals_each_way(t, &edition("bad").with(json!({"rollout": {"restart": {"patienceSeconds": 3600}}}))).await
}

pub async fn stranded_pod_goes_and_no_edit_replaces_one_that_its_owner_broke(t: &Sandbox) -> Result<()> {
    let for_two =
        json!({"selector": {"matchExpressions": [{"key": "app", "operator": "In", "values": ["db", "exempt"]}]}});
    let logs = t.apply_policy("logs", with_sidecar(script("exit 3")).with(for_two)).await?;
    t.apply_policy("fleet", edition("1")).await?;
    let exempt =
        healthy("StatefulSet", "exempt").with(json!({"metadata": {"annotations": {"podtailor.dev/restart": "false"}}}));
    let faulty = workload("StatefulSet", "faulty", json!({}), script("exit 1"));
    t.apply(json!([healthy("StatefulSet", "db"), healthy("StatefulSet", "sound"), exempt, faulty])).await?;
    let sound = t.wait_ready("Pod", "sound-0").await?["metadata"]["uid"].take();
    let kept =
        [("faulty-0", broken(t, "faulty-0").await?), ("exempt-0", broken(t, "exempt-0").await?), ("sound-0", sound)];
    let uid = broken(t, "db-0").await?;

    t.apply_policy("fleet", edition("2")).await?;
    t.delete(KIND, &logs).await?;
    // This shows that the leader has searched the namespace since both changes.
    assert_eq!(edition_of(&replaced(t, "db-0", &uid).await?), "2");
    wait_for_event(t, "db", &logs).await?;
    for (pod, uid) in &kept {
        ensure_stays(t, pod, uid).await?;
    }
    Ok(())
}

/// Nothing but the halt says that the edit is to blame: the cause lies in the pod's own container.
pub async fn stranded_pod_that_got_a_halted_edit_by_scaling_goes(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("fleet", edition("good")).await?;
    let staged = edition("bad").with(json!({"rollout": {"percent": 99}}));
    t.apply_policy("fleet", &staged).await?;
    let mut in_share = Vec::new();
    for name in ["a", "b", "c", "d", "e", "f"] {
        in_share.extend((edition_of(&t.dry_run(pod(name)).await?.object) == "bad").then_some(name));
    }
    let [canary, scaled, ..] = in_share[..] else { anyhow::bail!("only {in_share:?} are in the share") };
    t.apply_policy("fleet", staged.with(json!({"rollout": {"percent": 0}}))).await?;
    let never_restarted = json!({"spec": {"updateStrategy": {"type": "OnDelete"}}});
    t.apply(json!([fragile(canary), fragile(scaled).with(never_restarted)])).await?;
    t.wait_ready("StatefulSet", canary).await?;
    let first = format!("{scaled}-0");
    let sound = t.wait_ready("Pod", &first).await?["metadata"]["uid"].take();

    t.apply_policy("fleet", &staged).await?;
    t.patch("StatefulSet", scaled, json!({"spec": {"replicas": 2}})).await?;
    let second = format!("{scaled}-1");
    let uid = broken(t, &second).await?;
    t.apply(t.policy("fleet", staged.with(json!({"rollout": {"restart": {"patienceSeconds": 1}}})))?).await?;
    t.wait_condition(KIND, &policy, "Stalled", "RolloutHalted").await?;
    assert_eq!(edition_of(&replaced(t, &second, &uid).await?), "good");
    wait_for_event(t, scaled, &policy).await?;
    ensure_stays(t, &first, &sound).await
}

pub async fn stranded_pod_stays_without_the_right_and_goes_under_a_leader_that_saw_nothing(t: &Sandbox) -> Result<()> {
    t.install_operator(&["--set=healing.enabled=false"]).await?;
    replica::settled(t).await?;
    let operator = "--as=system:serviceaccount:podtailor-system:podtailor";
    assert_eq!(t.run("kubectl", &["auth", "can-i", "delete", "pods", operator]).await?.stdout, "no\n");
    let policy = t.apply_policy("logs", unpullable()).await?;
    t.apply(healthy("StatefulSet", "db")).await?;
    let uid = broken(t, "db-0").await?;
    t.delete(KIND, &policy).await?;
    consistently("the pod stays", Duration::from_secs(15), async || ensure_stays(t, "db-0", &uid).await).await?;

    t.install_operator(&[]).await?;
    replaced(t, "db-0", &uid).await?;
    wait_for_event(t, "db", &policy).await
}
