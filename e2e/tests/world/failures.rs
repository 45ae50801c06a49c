//! Making nodes fail under the replicas. The benchmarks share this file.

use std::collections::BTreeSet;

use crate::harness::*;

pub const ADDED_NODES: [&str; 2] = ["node2", "node3"];

pub async fn cluster(t: &Sandbox, action: &str, node: &str) -> Result<()> {
    t.run(repository("e2e/cluster/cluster"), &[action, node]).await?.success().map(drop)
}

/// Runs `test`, and brings the added nodes back however it ends.
pub async fn with_failing_nodes<T>(t: &Sandbox, test: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = test.await;
    for node in ADDED_NODES {
        cluster(t, "heal", node).await?;
        t.kubectl(&["uncordon", node]).await?;
        t.wait_for("Node", node, "lose its taints", |it| it["spec"]["taints"].is_null()).await?;
    }
    outcome
}

/// Replaces the replicas as an upgrade does, and gives the nodes of the new ones.
pub async fn roll_replicas(t: &Sandbox) -> Result<BTreeSet<String>> {
    let operator = t.operator();
    operator.kubectl(&["rollout", "restart", "deployment/podtailor"]).await?;
    operator.kubectl(&["rollout", "status", "deployment/podtailor", "--timeout=2m"]).await?;
    let mut pods = operator.pods("app.kubernetes.io/component=operator").await?;
    pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
    Ok(pods.iter().map(|pod| pod["spec"]["nodeName"].text().to_owned()).collect())
}

/// The first node cannot fail, so the replicas are moved to the other two.
pub async fn move_replicas_to_the_added_nodes(t: &Sandbox) -> Result<()> {
    t.kubectl(&["cordon", NODE]).await?;
    assert_eq!(roll_replicas(t).await?, ADDED_NODES.map(str::to_owned).into());
    t.kubectl(&["uncordon", NODE]).await.map(drop)
}

/// Does each action to its node, and waits until the Service lists two ready replicas, and none on those nodes.
pub async fn lose(t: &Sandbox, failures: &[(&str, &str)]) -> Result<()> {
    for (action, node) in failures {
        cluster(t, action, node).await?;
    }
    // Kubernetes' own tolerations would keep the replicas on their nodes for longer than this waits.
    eventually("the replicas to serve from the nodes that are left", async || {
        let slices = t.operator().list("EndpointSlice", "kubernetes.io/service-name=podtailor").await?;
        let endpoints = slices.iter().flat_map(|slice| slice["endpoints"].items());
        let ready = endpoints.filter(|endpoint| endpoint["conditions"]["ready"] == true);
        let nodes = Vec::from_iter(ready.map(|endpoint| endpoint["nodeName"].text()));
        ensure!(
            nodes.len() == 2 && !failures.iter().any(|(_, lost)| nodes.contains(lost)),
            "they serve from {nodes:?}"
        );
        Ok(())
    })
    .await
}
