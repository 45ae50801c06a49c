//! What one tenant's pods and Environments can hold, without harm to anyone else.

use super::load::Guard;
use crate::harness::*;

fn with_containers(count: usize, labels: Value) -> Value {
    let containers = Vec::from_iter((0..count).map(|index| json!({"name": format!("c{index}"), "image": BUSYBOX})));
    let spec = json!({"automountServiceAccountToken": false, "containers": containers});
    pod("large").with(json!({"metadata": {"labels": labels}, "spec": spec}))
}

pub async fn pod_of_over_500_containers_warns_or_is_refused_as_the_policy_says(t: &Sandbox) -> Result<()> {
    Guard::install(t).await?;
    t.apply_policy("open", json!({"template": {"spec": {"hostname": "given"}}, "webhook": {"timeoutSeconds": 10}}))
        .await?;
    assert_eq!(t.dry_run(with_containers(500, json!({}))).await?.object["spec"]["hostname"], "given");
    let Reply { object, warnings, .. } = t.dry_run(with_containers(501, json!({}))).await?;
    assert!(object["spec"]["hostname"].is_null() && warnings.concat().contains("501 containers"), "{warnings:?}");
    let refusal = t.refusal(with_containers(501, json!({"guarded": "yes"}))).await?;
    assert!(refusal.contains("501 containers"), "{refusal}");
    Ok(())
}

pub async fn huge_pods_get_no_pod_of_another_namespace_refused(t: &Sandbox) -> Result<()> {
    let (guard, tenant) = (Guard::install(t).await?, t.another_namespace("tenant", json!({})).await?);
    let variable = json!({"containers": [{"name": "default", "env": [{"name": "A", "value": "b"}]}]});
    tenant.apply_policy("tenant", json!({"template": {"spec": variable}, "webhook": {"timeoutSeconds": 10}})).await?;
    let of_one_name =
        |path: &str| Vec::from_iter((0..1500).map(|index| json!({"name": "v", path: format!("/{path}/{index}")})));
    let container = json!({"name": "main", "image": BUSYBOX, "volumeMounts": of_one_name("mountPath"), "volumeDevices": of_one_name("devicePath")});
    let clashing = pod("clashing").with(json!({"spec": {"containers": [container]}}));
    let many = with_containers(12_000, json!({}));
    let flood = async {
        // The API server refuses the one that clashes, after the webhook has seen it.
        futures::future::join_all([&many, &many, &many, &many, &clashing].map(|pod| tenant.dry_run(pod))).await;
        Ok(())
    };
    guard.under_load(flood).await?.expect_flawless()
}

pub async fn longest_list_of_policies_to_skip_is_read_by_the_api_server(t: &Sandbox) -> Result<()> {
    let guard = Guard::install(t).await?;
    let label_with = async |names: &str| {
        let skipped = format!("{}{names}", ",".repeat(250_000));
        let metadata = json!({"labels": {"guarded": "yes"}, "annotations": {"podtailor.dev/skip-policies": skipped}});
        anyhow::Ok(
            t.dry_run(pod("web").with(json!({"metadata": metadata}))).await?.object["metadata"]["labels"]["edit"]
                .take(),
        )
    };
    assert_eq!(label_with(&format!("{0}-2,not-{0}", guard.policy)).await?, "0");
    assert_eq!(label_with(&format!(" {}\n", guard.policy)).await?, Value::Null);
    Ok(())
}

pub async fn name_that_is_no_part_of_a_url_leaves_an_environment_its_status(t: &Sandbox) -> Result<()> {
    for (index, claim) in ["my data", "a/status", "..", "a?watch=1", "%"].into_iter().enumerate() {
        let (name, volume) =
            (format!("odd-{index}"), json!({"name": "data", "persistentVolumeClaim": {"claimName": claim}}));
        let spec = json!({"poolsize": 0, "runtime": {"image": BUSYBOX, "podspec": {"volumes": [volume]}}});
        t.apply(json!({"kind": "Environment", "metadata": {"name": name}, "spec": spec})).await?;
        t.wait_ready("Environment", &name).await?;
    }
    Ok(())
}

pub async fn characters_that_yaml_reads_otherwise_arrive_as_written(t: &Sandbox) -> Result<()> {
    let env = json!([{"name": "TEXT", "value": "a\u{85}b\u{7f}c\u{9f} \u{2028} d \u{2029} \u{feff}\u{fffe}\u{ffff}\u{1f980}"}]);
    let spec = json!({"poolsize": 0, "runtime": {"image": BUSYBOX, "container": {"env": env}}});
    t.create(json!({"kind": "Environment", "metadata": {"name": "text"}, "spec": spec})).await?;
    let policy = t
        .create(t.policy("text", json!({"template": {"spec": {"containers": [{"name": "default", "env": env}]}}}))?)
        .await?;
    let deployment = t.wait_exists("Deployment", "text-runtime").await?;
    let template = t.wait_exists("PodTemplate", policy.name()).await?;
    for template in [&deployment["spec"]["template"], &template["template"]] {
        assert_eq!(template["spec"]["containers"][0]["env"], env);
    }
    Ok(())
}
