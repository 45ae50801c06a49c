//! Which pods reach the webhook, how often, and what comes back.

use super::*;
use crate::operations::replica::Replica;

pub async fn pod_in_a_namespace_labelled_a_moment_ago_has_its_defaults(t: &Sandbox) -> Result<()> {
    let for_team = |team: &str| {
        let spec = with_variable(&team.to_uppercase(), "given").with(json!({"podTemplate": {"enabled": false}}));
        spec.with(json!({"namespaceSelector": {"matchLabels": {team: "true"}}}))
    };
    apply_all(t, [for_team("born"), for_team("labelled")]).await?;
    for round in 0..100 {
        let fresh = t.within(&t.name(&round.to_string()));
        let labels = json!({TEST_LABEL: t.id(), "born": "true"});
        t.create(json!({"kind": "Namespace", "metadata": {"name": fresh.namespace, "labels": labels}})).await?;
        // Or the pod would wait for the default one.
        fresh.create(json!({"kind": "ServiceAccount", "metadata": {"name": "early"}})).await?;
        fresh.label_namespace(json!({"labelled": "true"})).await?;
        let pod = admitted(&fresh, json!({"spec": {"serviceAccountName": "early"}})).await?;
        assert_eq!([variable(&pod, "BORN"), variable(&pod, "LABELLED")], ["given"; 2], "round {round}");
    }
    Ok(())
}

pub async fn ten_matching_policies_cost_one_call(t: &Sandbox) -> Result<()> {
    apply_all(t, (0..10).map(|index| dedicated(with_variable(&format!("V{index}"), "given")))).await?;
    let pod = admitted(t, json!({})).await?;
    assert_eq!(pod["spec"]["containers"][0]["env"].items().len(), 10);
    assert_eq!(calls(t).await?, 1);
    Ok(())
}

pub async fn late_sidecar_gets_default_once_and_nothing_is_doubled(t: &Sandbox) -> Result<()> {
    injector::install(t).await?;
    let spec = "webhook: {dedicated: true}
template:
      metadata: {labels: {inject: 'true'}}
      spec:
        initContainers: [{name: fetch, image: busybox:1}]
        containers:
          - {name: default, env: [{name: EVERY, value: a}], volumeMounts: [{name: shared, mountPath: /shared}]}
          - {name: primary, env: [{name: MAIN, value: a}]}
          - {name: logs, image: busybox:1}
        volumes: [{name: shared, emptyDir: {}}]
        tolerations: [{key: pool, operator: Exists}]";
    t.apply_policy("sidecars", spec).await?;
    t.apply_policy("second", dedicated(with_variable("SECOND", "a"))).await?;

    let pod = admitted(t, json!({"spec": {"automountServiceAccountToken": false}})).await?;

    let (spec, containers) = (&pod["spec"], &pod["spec"]["containers"]);
    assert_eq!((spec["initContainers"].names(), containers.names()), (vec!["fetch"], vec!["proxy", "main", "logs"]));
    assert_eq!(containers.named("main")["env"].names(), ["EVERY", "MAIN", "SECOND"]);
    for sidecar in ["logs", "proxy"].map(|name| containers.named(name)) {
        assert_eq!(
            (sidecar["env"].names(), sidecar["volumeMounts"].names()),
            (vec!["EVERY", "SECOND"], vec!["shared"])
        );
    }
    assert_eq!((spec["volumes"].names(), spec["tolerations"].items().len()), (vec!["shared"], 3));
    assert!(pod["metadata"]["annotations"][RECORD].text().ends_with(";containers=proxy,main,logs"), "{pod}");
    assert_eq!(calls(t).await?, 2);
    Ok(())
}

pub async fn opt_outs_and_exclusions_hold(t: &Sandbox) -> Result<()> {
    let passing_over = with_variable("SECOND", "a").with(json!({"excludeContainers": ["main"]}));
    let policies =
        apply_all(t, [with_variable("FIRST", "a"), with_variable("OTHER", "a"), passing_over].map(dedicated)).await?;
    let variables = async |metadata: Value| {
        let pod = admitted(t, json!({"metadata": metadata, "spec": {"nodeName": NODE}})).await?;
        anyhow::Ok(pod["spec"]["containers"][0]["env"].names().join(","))
    };
    assert_eq!(variables(json!({"labels": {"podtailor.dev/skip": "true"}})).await?, "");
    assert_eq!(variables(json!({"annotations": {"kubernetes.io/config.mirror": "a"}})).await?, "");
    assert_eq!(variables(json!({"annotations": {"podtailor.dev/skip-policies": policies.join(", ")}})).await?, "");
    assert_eq!(calls(t).await?, 0);
    assert_eq!(variables(json!({"annotations": {"podtailor.dev/skip-policies": policies[1]}})).await?, "FIRST");
    let old_record = format!("{}=0123456789;init=;containers=main", policies[0]);
    assert_eq!(variables(json!({"annotations": {RECORD: old_record}})).await?, "OTHER,FIRST");

    let excluded = t.within(EXCLUDED_NAMESPACE);
    eventually("the excluded namespace", async || excluded.create_namespace(json!({})).await).await?;
    let selected = with_variable("FIRST", "a").with(json!({"namespaceSelector": {}}));
    let policy = t.apply_policy("selected", selected).await?;
    assert_eq!(t.get(KIND, &policy).await?["status"]["namespaces"], 1);
    assert_eq!(*variable(&admitted(&excluded, json!({})).await?, "FIRST"), Value::Null);
    assert_eq!(excluded.find("PodTemplate", &policy).await?, None);
    Ok(())
}

pub async fn skipped_part_is_a_warning_and_a_metric(t: &Sandbox) -> Result<()> {
    let spec = "template: {spec: {hostname: kept, containers: [{name: default, volumeMounts: [{name: own, mountPath: /own}]}]}}";
    let policy = t.apply_policy("mount", spec).await?;
    let ready = t.wait_condition(KIND, &policy, "Ready", "InForce").await?;
    assert!(ready["message"].text().ends_with("spec.containers[default].volumeMounts[/own]"), "{ready}");

    let Reply { object, warnings, .. } = t.dry_run(pod("web")).await?;

    let skipped = "skipped spec.containers[main].volumeMounts[/own]: the pod has no volume named \"own\"";
    assert_eq!(warnings, [format!("PodDefaults {policy}: {skipped}")]);
    assert_eq!(object["spec"]["hostname"], "kept");
    let mut metrics = String::new();
    for replica in Replica::all(t).await? {
        metrics += &replica.metrics(t).await?;
    }
    assert_eq!(total(&metrics, "podtailor_policy_skipped_total", &format!("{policy}\",reason=\"Undefined")), 1);
    assert_eq!(total(&metrics, "podtailor_policy_applied_total", &policy), 1);
    Ok(())
}
