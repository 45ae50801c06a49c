//! Which generation is in force, and what the status says of it.

use futures::{StreamExt, TryStreamExt};
use kube::Api;
use kube::api::WatchEvent;
use podtailor::api::PodDefaults;

use super::*;

pub async fn pod_made_right_after_ready_has_the_new_defaults(t: &Sandbox) -> Result<()> {
    ready_is_never_early(t, |spec| spec).await
}

pub async fn pod_made_right_after_ready_has_them_through_another_policys_own_configuration(t: &Sandbox) -> Result<()> {
    ready_is_never_early(t, dedicated).await
}

/// By a watch, since a poll would give a slow replica time to catch up.
async fn ready_is_never_early(t: &Sandbox, placed: fn(Value) -> Value) -> Result<()> {
    // For every other pod, the call comes on this one's account.
    let early = with_variable("EARLY", "a").with(json!({"selector": {"matchLabels": {"early": "true"}}}));
    t.apply_policy("early", placed(early)).await?;
    let policy = t.apply_policy("rounds", placed(with_variable("ROUND", "0"))).await?;
    let only_it = kube::api::WatchParams::default().fields(&format!("metadata.name={policy}"));
    let api = Api::<PodDefaults>::all(t.client.clone());
    for round in 1..=100 {
        let edited = t.patch(KIND, &policy, json!({"spec": with_variable("ROUND", &round.to_string())})).await?;
        let mut changes = api.watch(&only_it, edited["metadata"]["resourceVersion"].text()).await?.boxed();
        loop {
            let WatchEvent::Modified(seen) = changes.try_next().await?.context("the watch ended")? else { continue };
            let ready = json!(seen).condition("Ready").clone();
            if ready["status"] == "True" && ready["observedGeneration"] == edited["metadata"]["generation"] {
                break;
            }
        }
        let pod = admitted(t, json!({"metadata": {"labels": {"early": (round % 2 == 0).to_string()}}})).await?;
        assert_eq!(*variable(&pod, "ROUND"), round.to_string());
    }
    Ok(())
}

async fn make_a_bad_edit(t: &Sandbox, policy: &str, container: Value) -> Result<String> {
    let container = with_variable("STATE", "bad")["template"]["spec"]["containers"][0].with(container);
    edit(t, policy, json!({"template": {"spec": {"containers": [container]}}})).await?;
    Ok(t.wait_condition(KIND, policy, "Stalled", "InvalidSpec").await?["message"].text().to_owned())
}

pub async fn bad_edits_leave_the_accepted_generation_in_force(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("edited", dedicated(with_variable("STATE", "good"))).await?;
    for (fault, named) in [
        (json!({"readinessProbe": {"periodSeconds": 5}}), "containers[0].readinessProbe"),
        // Only the API server knows these, and the PodTemplate leaves the mount out.
        (json!({"imagePullPolicy": "Sometimes"}), "containers[0].imagePullPolicy"),
        (json!({"volumeMounts": [{"name": "own", "mountPath": "/own", "subPath": "../up"}]}), "subPath"),
    ] {
        let message = make_a_bad_edit(t, &policy, fault).await?;
        assert!(message.contains(named) && message.ends_with("Generation 1 stays in force"), "{message}");
        assert_eq!(variable(&admitted(t, json!({})).await?, "STATE"), "good");
    }
    t.delete("PodTemplate", &policy).await?;
    let restored = t.wait_exists("PodTemplate", &policy).await?;
    assert_eq!(restored["template"]["spec"]["containers"][0]["env"][0]["value"], "good");

    edit(t, &policy, json!({"webhook": {"enabled": false}})).await?;
    t.wait_gone(CONFIGURATION, &configuration_of(&policy)).await?;

    edit(t, &policy, with_variable("STATE", "mended").with(json!({"webhook": {"enabled": true}}))).await?;
    assert_eq!(t.wait_ready(KIND, &policy).await?["status"]["acceptedGeneration"], 6);
    assert_eq!(variable(&admitted(t, json!({})).await?, "STATE"), "mended");
    Ok(())
}

pub async fn accepted_generation_outlives_a_restart(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("edited", dedicated(with_variable("STATE", "good"))).await?;
    make_a_bad_edit(t, &policy, json!({"imagePullPolicy": "Sometimes"})).await?;

    t.operator().kubectl(&["delete", "pods", "--selector", OPERATOR_PODS]).await?;
    t.delete(CONFIGURATION, &configuration_of(&policy)).await?;
    eventually("the new replicas to serve it", async || {
        t.get(CONFIGURATION, &configuration_of(&policy)).await?;
        let pod = admitted(t, json!({})).await?;
        assert_ne!(variable(&pod, "STATE"), "bad");
        ensure!(variable(&pod, "STATE") == "good");
        Ok(())
    })
    .await?;
    t.wait_condition(KIND, &policy, "Stalled", "InvalidSpec").await.map(drop)
}

pub async fn census_counts_current_and_outdated_pods(t: &Sandbox) -> Result<()> {
    let idle = |name: &str, app: &str| {
        pod(name).with(json!({"metadata": {"labels": {"app": app}}, "spec": {"schedulerName": "none"}}))
    };
    t.create(idle("early", "web")).await?;
    let spec = with_variable("STATE", "first").with(json!({"selector": {"matchLabels": {"app": "web"}}}));
    let policy = t.apply_policy("counted", spec).await?;
    t.create(json!([idle("one", "web"), idle("two", "web"), idle("other", "db")])).await?;
    let wait_for_counts = async |current: u32, outdated: u32| {
        let counts = json!({"matched": current + outdated, "current": current, "outdated": outdated});
        t.wait_for(KIND, &policy, &format!("count {counts}"), |policy| policy["status"]["pods"] == counts).await
    };
    wait_for_counts(2, 1).await?;

    let table = t.kubectl(&["get", "pdef", &policy]).await?;
    let cells = Vec::from_iter(table.split_whitespace());
    let heading = ["NAME", "READY", "NAMESPACES", "PODS", "OUTDATED", "REASON", "WORKLOADSHEALTHY", "AGE"];
    assert_eq!(cells[..14], [&heading[..], &[&policy, "True", "1", "3", "1", "InForce"]].concat());

    edit(t, &policy, with_variable("STATE", "second")).await?;
    wait_for_counts(0, 3).await.map(drop)
}
