//! What one tenant's pods, policies and Environments can hold, without harm to anyone else.

use super::costly_tenant;
use super::load::Guard;
use crate::harness::*;

const TEAM: &str = "NamespacedPodDefaults";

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

pub async fn pod_with_too_many_values_warns_or_is_refused_as_the_policy_says(t: &Sandbox) -> Result<()> {
    Guard::install(t).await?;
    t.apply_policy("open", json!({"template": {"spec": {"hostname": "given"}}, "webhook": {"timeoutSeconds": 10}}))
        .await?;
    let with_args = |count: usize, labels: Value| {
        let container = json!({"name": "main", "image": BUSYBOX, "args": vec!["a"; count]});
        pod("large").with(json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}}))
    };
    assert_eq!(t.dry_run(with_args(19_900, json!({}))).await?.object["spec"]["hostname"], "given");
    let Reply { object, warnings, .. } = t.dry_run(with_args(20_000, json!({}))).await?;
    assert!(object["spec"]["hostname"].is_null() && warnings.concat().contains("up to 20000"), "{warnings:?}");
    let refusal = t.refusal(with_args(20_000, json!({"guarded": "yes"}))).await?;
    assert!(refusal.contains("up to 20000"), "{refusal}");
    Ok(())
}

pub async fn costliest_policies_and_pods_harm_no_other_namespace(t: &Sandbox) -> Result<()> {
    // A debug build is ten times slower, so the default timeout is left to the benchmark.
    let harm = costly_tenant::measure(t, json!({"webhook": {"timeoutSeconds": 10, "dedicated": true}}), 1).await?;
    eprintln!("note: the costliest tenant added {:.1} MiB, beside {} pods", harm.added_mebibytes, harm.waits.len());
    assert_eq!((harm.lost_pods, harm.failures), (0, 0));
    assert!(harm.added_mebibytes <= 32.0 && !harm.waits.is_empty(), "{} MiB", harm.added_mebibytes);
    Ok(())
}

/// A policy that labels pods with its name, and takes about that many KiB.
fn bulky(name: &str, kibibytes: usize) -> Value {
    let unused = json!({"name": "absent", "args": ["x".repeat(kibibytes << 10)]});
    json!({"template": {"metadata": {"labels": {name: "given"}}, "spec": {"containers": [unused]}}})
}

async fn is_given(t: &Sandbox, name: &str) -> Result<bool> {
    Ok(t.dry_run(pod("web")).await?.object["metadata"]["labels"][name] == "given")
}

pub async fn team_policies_share_512_kib_and_an_edit_past_the_bounds_is_refused(t: &Sandbox) -> Result<()> {
    for (name, kibibytes) in [("a", 120), ("b", 120), ("c", 120), ("d", 120), ("e", 120), ("f", 1)] {
        t.create(t.team_policy(name, bulky(name, kibibytes))?).await?;
    }
    t.wait_condition(TEAM, "e", "Stalled", "TooMany").await?;
    t.wait_ready(TEAM, "f").await?;
    assert_eq!((is_given(t, "e").await?, is_given(t, "f").await?), (false, true));

    t.patch(TEAM, "a", json!({"spec": bulky("edited", 300)})).await?;
    let refused = t.wait_condition(TEAM, "a", "Stalled", "InvalidSpec").await?;
    let message = refused["message"].text();
    assert!(message.contains("301 KiB") && message.ends_with("Generation 1 stays in force"), "{message}");
    assert_eq!((is_given(t, "a").await?, is_given(t, "edited").await?), (true, false));

    t.patch(TEAM, "b", json!({"spec": bulky("b", 1)})).await?;
    t.wait_ready(TEAM, "e").await?;
    assert!(is_given(t, "e").await?);
    Ok(())
}

pub async fn stored_team_policy_past_the_bounds_is_withdrawn(t: &Sandbox) -> Result<()> {
    let long_glob = json!({"exclude": [{"metadata": {"name": format!("*{}", "x".repeat(300))}}]});
    for (name, excess) in [("glob", long_glob), ("size", bulky("size", 200))] {
        t.create(t.team_policy(name, bulky(name, 1).with(json!({"podTemplate": {"enabled": true}})))?).await?;
        t.wait_ready(TEAM, name).await?;
        t.wait_exists("PodTemplate", name).await?;
        let edited = t.patch(TEAM, name, json!({"spec": excess})).await?;
        t.wait_condition(TEAM, name, "Stalled", "InvalidSpec").await?;
        // As the release before the bounds would have left it.
        let status = json!({"acceptedGeneration": 2, "acceptedSpec": edited["spec"]});
        t.patch(TEAM, &format!("{name}/status"), json!({"status": status})).await?;
        let is_withdrawn =
            |policy: &Value| policy["status"]["acceptedSpec"].is_null() && policy["status"]["revision"].is_null();
        let withdrawn = t.wait_for(TEAM, name, "be withdrawn", is_withdrawn).await?;
        assert_eq!(withdrawn.condition("Stalled")["reason"], "InvalidSpec");
        t.wait_gone("PodTemplate", name).await?;
        eventually("pods to go without it", async || {
            ensure!(!is_given(t, name).await?, "a pod got it");
            Ok(())
        })
        .await?;
    }
    Ok(())
}

pub async fn large_environment_is_built_and_a_larger_one_refused(t: &Sandbox) -> Result<()> {
    let with_args =
        |count: usize| json!({"poolsize": 0, "runtime": {"image": BUSYBOX, "container": {"args": vec!["a"; count]}}});
    t.create(json!({"kind": "Environment", "metadata": {"name": "large"}, "spec": with_args(4000)})).await?;
    t.wait_ready("Environment", "large").await?;
    t.patch("Environment", "large", json!({"spec": with_args(6000)})).await?;
    t.wait_condition("Environment", "large", "Stalled", "InvalidSpec").await?;
    let deployment = t.get("Deployment", "large-runtime").await?;
    assert_eq!(deployment["spec"]["template"]["spec"]["containers"][0]["args"].items().len(), 4000);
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
