//! `podtailor diff` on a cluster.

use super::*;
use crate::readiness::fixtures::workload;

pub async fn it_foresees_pod_security_a_quota_and_a_missing_object_and_writes_nothing(t: &Sandbox) -> Result<()> {
    let strict = t.another_namespace("strict", json!({"pod-security.kubernetes.io/enforce": "baseline"})).await?;
    let spec = |memory: &str, volumes: Value| {
        let containers = json!([{"name": "default", "resources": {"requests": {"memory": memory}}}]);
        json!({"namespaceSelector": {}, "template": {"spec": {"containers": containers, "volumes": volumes}}})
    };
    let name = t.apply_policy("fleet", spec("10Mi", json!([]))).await?;
    let idle = |name| {
        workload("Deployment", name, json!({"schedulerName": "none"}), json!({})).with(json!({"spec": {"replicas": 3}}))
    };
    let privileged = json!({"securityContext": {"privileged": true}});
    t.apply(json!([idle("web"), {"kind": "ConfigMap", "metadata": {"name": "ca"}}])).await?;
    strict.apply(json!([idle("pay"), workload("Deployment", "broken", json!({}), privileged)])).await?;
    // A quota that is made at the same moment as a pod may leave it uncounted for five minutes.
    t.wait_for("Deployment", "web", "have its pods", |it| it["status"]["replicas"] == 3).await?;
    t.apply(
        json!({"kind": "ResourceQuota", "metadata": {"name": "budget"}, "spec": {"hard": {"requests.memory": "40Mi"}}}),
    )
    .await?;
    t.wait_for("ResourceQuota", "budget", "count the pods", |it| it["status"]["used"]["requests.memory"] == "30Mi")
        .await?;

    let diff = async |spec: Value, flags: &[&str]| {
        let file = t.file("edit.json", &t.policy("fleet", spec)?.to_string())?;
        t.podtailor(&[&["diff", "-f", &file], flags].concat()).await
    };
    // A fourth pod of 13Mi would be refused, and three fit.
    let harmless = diff(spec("13Mi", json!([])), &[]).await?;
    ensure!(
        harmless.code == 0
            && harmless.stdout.contains("10Mi -> 13Mi")
            && harmless.stderr.lines().all(|note| note.contains("--prune")),
        "{harmless}"
    );

    let volumes =
        json!([{"name": "logs", "hostPath": {"path": "/var/log"}}, {"name": "ca", "configMap": {"name": "ca"}}]);
    let skipping = diff(spec("13Mi", volumes.clone()), &["-o=json"]).await?.json()?["items"].named("pay").clone();
    let [changes, problems] = ["changes", "problems"].map(|list| skipping[list].to_string());
    ensure!(
        changes.contains("volumes[ca]") && !changes.contains("hostPath") && problems.contains("hostPath"),
        "{skipping}"
    );
    // Only a mandatory policy keeps what the level forbids.
    let mandatory = json!({"allowOptOut": false, "webhook": {"failurePolicy": "Fail"}});
    let output = diff(spec("20Mi", volumes).with(mandatory), &["-o=json"]).await?;
    let items = output.json()?["items"].take();
    let problems = |name| items.named(name)["problems"].to_string();
    ensure!(
        output.code == 1
            && problems("web").contains("would need 60Mi of 40Mi")
            && !problems("web").contains("ConfigMap"),
        "{output}"
    );
    ensure!(problems("pay").contains("violates PodSecurity") && problems("pay").contains("ConfigMap"), "{output}");
    ensure!(!problems("broken").contains("PodSecurity"), "a pod that is refused today is blamed on the edit: {output}");

    t.user_with("ClusterRole", "view", "Pod").await?;
    let team = t.file("team.json", &t.team_policy("ours", edition("1"))?.to_string())?;
    let viewed = t.podtailor(&["diff", "-f", &team, "--as", &t.name("view")]).await?;
    ensure!(
        viewed.stdout.starts_with("1 of 1 workload changes") && viewed.stderr.contains("may not create pods"),
        "{viewed}"
    );
    let deletion = t.podtailor(&["diff", "--delete", &format!("pdef/{name}")]).await?;
    ensure!(deletion.code == 1 && deletion.stdout.contains("without requests.memory"), "{deletion}");

    assert_eq!(t.get(KIND, &name).await?["metadata"]["generation"], 1);
    assert_eq!(
        [t.pods("").await?.len(), strict.pods("").await?.len(), t.list("NamespacedPodDefaults", "").await?.len()],
        [3, 3, 0]
    );
    Ok(())
}
