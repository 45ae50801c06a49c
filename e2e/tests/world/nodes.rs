//! Replicas and workloads while nodes are drained, cut off and killed.

use super::failures::*;
use crate::harness::*;
use crate::operations::load::Guard;

pub async fn replicas_are_apart_after_each_of_ten_upgrades(t: &Sandbox) -> Result<()> {
    // The scheduler prefers the emptiest node, which is node3.
    for node in [NODE, "node2"] {
        let mut ballast = pod(node).with(json!({"spec": {"nodeName": node}}));
        ballast["spec"]["containers"][0]["resources"] = json!({"requests": {"cpu": "1500m"}});
        t.create(ballast).await?;
    }
    for upgrade in 1..=10 {
        let nodes = roll_replicas(t).await?;
        ensure!(nodes.len() == 2, "after upgrade {upgrade} the replicas are on {nodes:?}");
    }
    Ok(())
}

pub async fn drain_costs_no_pod_its_policy(t: &Sandbox) -> Result<()> {
    move_replicas_to_the_added_nodes(t).await?;
    let guard = Guard::install(t).await?;
    let drain = async { t.kubectl(&[&["drain", "--ignore-daemonsets"], &ADDED_NODES[..]].concat()).await.map(drop) };
    with_failing_nodes(t, async { guard.under_load(drain).await?.expect_flawless() }).await
}

pub async fn lost_node_is_named_and_holds_up_no_rollout(t: &Sandbox) -> Result<()> {
    let pace = json!({"restart": {"soakSeconds": 1}});
    let edition =
        |number: &str| json!({"rollout": pace, "template": {"metadata": {"annotations": {"edition": number}}}});
    let policy = t.apply_policy("edition", edition("1")).await?;
    let labels = json!({"app": "agent"});
    let template = json!({"metadata": {"labels": labels}, "spec": pod("")["spec"]});
    t.apply(json!({"kind": "DaemonSet", "metadata": {"name": "agent"}, "spec": {"selector": {"matchLabels": labels}, "template": template}})).await?;
    let pinned = json!({"app": "pinned"});
    let template = template.with(json!({"metadata": {"labels": pinned}, "spec": {"nodeName": "node3"}}));
    t.apply(json!({"kind": "Deployment", "metadata": {"name": "pinned"}, "spec": {"selector": {"matchLabels": pinned}, "template": template}})).await?;
    // Its pods exclude each other, and leave a node that is lost.
    let leaves = json!([{"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 1}]);
    let environment = |poolsize: u32, image: &str| {
        let container = json!({"ports": [{"containerPort": 9100, "hostPort": 9100}]});
        let runtime = json!({"image": image, "container": container, "podspec": {"tolerations": leaves}});
        json!({"kind": "Environment", "metadata": {"name": "edge"}, "spec": {"poolsize": poolsize, "runtime": runtime}})
    };
    t.apply(environment(3, BUSYBOX)).await?;
    t.podtailor(&["wait", "ds/agent", "deploy/pinned", "penv/edge"]).await?.success()?;

    with_failing_nodes(t, async {
        cluster(t, "cut", "node3").await?;
        // Nothing in this pod will ever show the loss, since its kubelet never sees it.
        t.create(pod("late").with(json!({"spec": {"nodeName": "node3"}}))).await?;
        let verdict = t.podtailor(&["wait", "pod/late", "--fail-fast=1s", "--timeout=2m"]).await?;
        ensure!(verdict.code == 1 && verdict.stdout.contains("NodeLost"), "{verdict}");
        eventually("the verdict to name the node", async || {
            let verdict = t.podtailor(&["status", "deploy/pinned"]).await?;
            ensure!(verdict.stdout.contains("NodeLost") && verdict.stdout.contains("node3"), "{verdict}");
            Ok(())
        })
        .await?;
        t.apply(environment(2, OTHER_BUSYBOX)).await?;
        t.podtailor(&["wait", "penv/edge", "--timeout=3m"]).await?.success()?;

        t.apply(t.policy("edition", edition("2"))?).await?;
        t.podtailor(&["wait", &format!("pdef/{policy}"), "--timeout=3m"]).await?.success()?;
        let passed_over = t.get("PodDefaults", &policy).await?["status"]["rollout"]["passedOver"].to_string();
        ensure!(passed_over.contains("agent") && passed_over.contains("LostNode"), "{passed_over}");
        Ok(())
    })
    .await
}

/// The replicas are on the added nodes when these fail. Pods are refused meanwhile, since the policy fails closed.
async fn expect_recovery_from(t: &Sandbox, failures: &[(&str, &str)]) -> Result<()> {
    move_replicas_to_the_added_nodes(t).await?;
    let guard = Guard::install(t).await?;
    with_failing_nodes(t, async {
        guard.under_load(lose(t, failures)).await?.expect_none_slipped_through()?;
        guard.expect_an_edit_to_arrive().await
    })
    .await
}

pub async fn no_pod_slips_through_while_one_node_is_cut_off_or_killed(t: &Sandbox) -> Result<()> {
    expect_recovery_from(t, &[("cut", "node2")]).await?;
    expect_recovery_from(t, &[("kill", "node3")]).await
}

pub async fn pods_get_their_policies_again_after_both_replicas_nodes_are_lost(t: &Sandbox) -> Result<()> {
    expect_recovery_from(t, &[("cut", "node2"), ("kill", "node3")]).await
}
