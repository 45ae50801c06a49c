//! What `podtailor convert` prints, applied to the cluster.

use crate::harness::{Result, Sandbox, ValueExt, ensure, json, pod, repository};

pub async fn converted_manifests_are_accepted_and_their_policies_take_effect(t: &Sandbox) -> Result<()> {
    let sample = std::fs::read_to_string(repository("tests/cli/fixtures/other-tools.yaml"))?;
    let unplaced = Vec::from_iter(sample.lines().filter(|line| !line.starts_with("  namespace:")));
    let file = t.file("theirs.yaml", &unplaced.join("\n"))?;
    let converted = t.podtailor(&["convert", "-n", &t.namespace, "-o", "json", "-f", &file]).await?.json()?;
    let [environment, kubeflow, flyte] = converted["items"].items() else { anyhow::bail!("{converted}") };

    t.dry_run(environment).await?;
    for policy in [kubeflow, flyte] {
        t.apply(policy).await?;
        t.wait_ready("PodDefaults", policy.name()).await?;
    }
    t.get("PodTemplate", "tasks").await?;

    t.create(json!({"kind": "ServiceAccount", "metadata": {"name": "lake-reader"}})).await?;
    for (label, containers, init) in
        [("data-lake", vec!["main", "sync"], "seed"), ("execution-id", vec!["main"], "login")]
    {
        let admitted = t.dry_run(pod("task").with(json!({"metadata": {"labels": {label: "true"}}}))).await?.object;
        let spec = &admitted["spec"];
        ensure!(spec["containers"].names() == containers && spec["initContainers"].names() == [init], "{admitted}");
    }
    Ok(())
}

pub async fn kyvernos_and_gatekeepers_policies_become_ready_and_change_a_running_pod(t: &Sandbox) -> Result<()> {
    let sample = std::fs::read_to_string(repository("tests/cli/fixtures/peers.yaml"))?
        .replace("[shop]", &format!("[{}]", t.namespace));
    let sample = ["batch", "zone"]
        .iter()
        .fold(sample, |text, name| text.replace(&format!("{{name: {name}}}"), &format!("{{name: {}}}", t.name(name))));
    let converted = t.podtailor(&["convert", "-o", "json", "-f", &t.file("theirs.yaml", &sample)?]).await?.json()?;
    for policy in converted["items"].items() {
        t.apply(policy).await?;
        t.wait_ready("PodDefaults", policy.name()).await?;
    }

    t.create(pod("worker").with(json!({"metadata": {"labels": {"role": "worker", "team": "maps"}}}))).await?;
    let running = t.wait_ready("Pod", "worker").await?;

    let variables = &running["spec"]["containers"][0]["env"];
    assert_eq!([&variables.named("LANE")["value"], &variables.named("ZONE")["value"]], ["batch", "north"]);
    assert_eq!(running["metadata"]["annotations"]["example.com/team"], "maps");
    Ok(())
}
