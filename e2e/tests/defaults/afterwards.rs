//! What befalls a pod after the webhook: the API server's plugins, its storage, a Service, and the runtime.

use super::*;

/// Waits for the operator's watch, and gives the pod as admitted. `render --live` must skip the same.
async fn with_skipped(t: &Sandbox, pod: &Value, path: &str) -> Result<Value> {
    let skip = format!("skipped {path}:");
    let admitted = eventually(&skip, async || {
        let Reply { object, warnings, .. } = t.dry_run(pod).await?;
        ensure!(warnings.concat().contains(&skip), "{warnings:?}");
        Ok(object)
    });
    let admitted = admitted.await?;
    let preview = t.podtailor(&["render", "--live", "-f", &t.file("pod.json", &pod.to_string())?]).await?;
    ensure!(preview.code == 0 && preview.stderr.contains(&skip), "{preview}");
    Ok(admitted)
}

pub async fn sidecars_request_above_a_limit_ranges_default_is_skipped(t: &Sandbox) -> Result<()> {
    t.create(
        "{kind: LimitRange, metadata: {name: sizes}, spec: {limits: [{type: Container, default: {memory: 128Mi}}]}}",
    )
    .await?;
    let logs = json!({"name": "logs", "image": BUSYBOX, "resources": {"requests": {"cpu": "5m", "memory": "256Mi"}}});
    let every = json!({"name": "default", "resources": {"requests": {"memory": "64Mi"}}});
    t.apply_policy("logs", json!({"template": {"spec": {"containers": [logs, every]}}})).await?;

    let admitted = with_skipped(t, &pod("web"), "spec.containers[logs].resources.requests[memory]").await?;

    let resources = json!({"requests": {"cpu": "5m", "memory": "128Mi"}, "limits": {"memory": "128Mi"}});
    assert_eq!(admitted["spec"]["containers"].named("logs")["resources"], resources);
    let explained = t.podtailor(&["explain", "--live", "-f", &t.file("web.json", &pod("web").to_string())?]).await?;
    ensure!(explained.stdout.contains("a LimitRange gives its default first"), "{explained}");
    Ok(())
}

pub async fn runtime_class_keeps_no_pod_from_its_node(t: &Sandbox) -> Result<()> {
    let (class, scheduling) = (t.name("sandbox"), json!({"nodeSelector": {"pool": "sandbox"}}));
    t.create(json!({"kind": "RuntimeClass", "metadata": {"name": class}, "handler": "runc", "scheduling": scheduling}))
        .await?;
    t.apply_policy("sandbox", json!({"template": {"spec": {"runtimeClassName": class}}})).await?;

    let [bound, selecting] = [json!({"nodeName": NODE}), json!({"nodeSelector": {"pool": "web"}})]
        .map(|spec| pod("web").with(json!({"spec": spec})));
    with_skipped(t, &selecting, "spec.runtimeClassName").await?;
    with_skipped(t, &bound, "spec.runtimeClassName").await?;

    t.create(bound).await?;
    t.wait_ready("Pod", "web").await?;
    assert_eq!(admitted(t, json!({})).await?["spec"]["nodeSelector"], scheduling["nodeSelector"]);
    Ok(())
}

pub async fn service_still_follows_the_pods_own_named_port(t: &Sandbox) -> Result<()> {
    let primary = json!({"name": "primary", "ports": [{"name": "metrics", "containerPort": 9464}]});
    t.apply_policy("telemetry", json!({"template": {"spec": {"containers": [primary]}}})).await?;
    let exporter = json!({"name": "exporter", "image": BUSYBOX, "ports": [{"name": "metrics", "containerPort": 9187}]});
    let containers = json!([{"name": "main", "image": BUSYBOX}, exporter]);
    t.create(pod("db").with(json!({"metadata": {"labels": {"app": "db"}}, "spec": {"containers": containers}})))
        .await?;
    t.create(
        "{kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{port: 80, targetPort: metrics}]}}",
    )
    .await?;

    let port = eventually("the Service's endpoint", async || {
        t.list("EndpointSlice", "").await?.iter().find_map(|it| it["ports"][0]["port"].as_u64()).context("it has none")
    });
    assert_eq!(port.await?, 9187);
    Ok(())
}

pub async fn pod_that_policies_would_make_too_large_is_stored(t: &Sandbox) -> Result<()> {
    t.apply_policy("bundle", with_variable("BUNDLE", &"x".repeat(100_000))).await?;
    let containers = Vec::from_iter((0..16).map(|number| json!({"name": format!("c{number}"), "image": BUSYBOX})));

    let stored =
        t.create(pod("wide").with(json!({"spec": {"containers": containers, "schedulerName": "none"}}))).await?;

    assert_eq!(stored["spec"]["containers"].items().iter().filter(|it| !it["env"].is_null()).count(), 10);
    Ok(())
}

/// The runtime confirms the table, so nothing is skipped without need.
pub async fn only_mounts_that_stop_a_container_are_skipped(t: &Sandbox) -> Result<()> {
    t.create("{kind: ConfigMap, metadata: {name: files}, data: {a: one}}").await?;
    t.create("{kind: Secret, metadata: {name: files}, stringData: {a: one}}").await?;
    let all = layouts::all();
    let containers = all.iter().map(|layout| json!({"name": layout.name, "image": BUSYBOX, "command": ["true"]}));
    let bare =
        pod("tailored").with(json!({"spec": {"restartPolicy": "Never", "containers": Vec::from_iter(containers)}}));
    let with_half = |pod: &Value, side: usize| {
        all.iter().fold(pod.clone(), |pod, layout| clashes::laid(&pod, &layout.halves[side], merge::Winner::Template))
    };
    let mut outer = with_half(&bare, 0)["spec"].take().with(json!({"restartPolicy": null}));
    for container in outer["containers"].as_array_mut().into_iter().flatten() {
        *container = container.with(json!({"image": null, "command": null}));
    }
    let own = with_half(&bare, 1);
    t.create(with_half(&own, 0).with(json!({"metadata": {"name": "untailored"}}))).await?;
    t.apply_policy("outer", json!({"template": {"spec": outer}})).await?;
    t.create(own).await?;

    let has_ended = |pod: &Value| matches!(pod["status"]["phase"].text(), "Succeeded" | "Failed");
    let untailored = t.wait_for("Pod", "untailored", "end", has_ended).await?;
    let tailored = t.wait_for("Pod", "tailored", "end", has_ended).await?;
    assert_eq!(tailored["status"]["phase"], "Succeeded", "{}", tailored["status"]);
    for layouts::Layout { name, mounts, starts, .. } in &all {
        let end = &untailored["status"]["containerStatuses"].named(name)["state"]["terminated"];
        assert_eq!(end["reason"], if *starts { "Completed" } else { "StartError" }, "{name}: {end}");
        let kept = tailored["spec"]["containers"].named(name)["volumeMounts"].names();
        assert_eq!(kept.iter().filter(|it| it.starts_with(name)).count(), mounts - usize::from(!starts), "{name}");
    }
    Ok(())
}
