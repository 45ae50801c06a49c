//! The policies in `config/samples/policies`.

use super::*;

async fn apply_recipes(t: &Sandbox, names: &[&str], namespace_labels: Value) -> Result<()> {
    t.label_namespace(namespace_labels).await?;
    let mut specs = Vec::new();
    for name in names {
        specs.push(recipe(name)?);
    }
    apply_all(t, specs).await.map(drop)
}

pub async fn proxy_hardening_and_logging_work_together_in_a_running_pod(t: &Sandbox) -> Result<()> {
    let labels = json!({"egress": "proxy", "pod-security.kubernetes.io/enforce": "restricted"});
    let authorities = json!({"ca-certificates.crt": "authorities"});
    t.create(json!({"kind": "ConfigMap", "metadata": {"name": "corporate-ca"}, "data": authorities})).await?;
    apply_recipes(t, &["corporate-proxy", "hardening", "logging-sidecar"], labels).await?;
    let script = "echo $(id -u) $HTTP_PROXY $(cat $SSL_CERT_FILE) >> /var/log/app/app.log
        until [ -e /var/log/app/seen ]; do sleep 0.1; done";
    let main = json!({"name": "main", "image": BUSYBOX, "command": ["sh", "-c", script]});
    let task =
        json!({"metadata": {"labels": {"logs": "file"}}, "spec": {"restartPolicy": "Never", "containers": [main]}});
    t.create(pod("task").with(task)).await?;

    eventually("the sidecar to ship the line", async || {
        let shipped = t.logs("task", "log-shipper").await?;
        ensure!(shipped == "65532 http://proxy.example.com:3128 authorities\n", "{shipped:?}");
        Ok(())
    })
    .await?;
    // The container that it runs in may be stopped before kubectl hears of its end.
    t.run("kubectl", &["exec", "task", "--container=main", "--", "touch", "/var/log/app/seen"]).await?;
    t.wait_for("Pod", "task", "succeed", |pod| pod["status"]["phase"] == "Succeeded").await.map(drop)
}

pub async fn every_sample_works_in_a_restricted_namespace_with_a_quota(t: &Sandbox) -> Result<()> {
    let labels = json!({"egress": "proxy", "stage": "production", "registry": "private", "platform": "flyte", "tier": "tenant", "overcommit": "true"});
    t.label_namespace(labels.with(json!({"pod-security.kubernetes.io/enforce": "restricted"}))).await?;
    let authorities = json!({"ca-certificates.crt": "authorities"});
    t.create(json!({"kind": "ConfigMap", "metadata": {"name": "corporate-ca"}, "data": authorities})).await?;
    create_quota(t, &json!({"hard": {"limits.cpu": "4", "limits.memory": "4Gi"}})).await?;
    super::values::create_sources(t).await?;
    t.create(super::values::account_with_a_role("trainer")).await?;
    let mut policies = Vec::new();
    for file in std::fs::read_dir(repository("config/samples/policies"))? {
        let name = file?.file_name().to_string_lossy().replace(".yaml", "");
        let mut spec = super::values::recipe_with_sources_in(t, &name)?;
        if name == "mirror-every-host" {
            spec["selector"] = json!({"matchLabels": {"accelerator": "gpu"}});
        }
        if name == "registry-mirror" {
            // The cluster has no registry, so the node's own images play the mirror.
            spec["images"][0] = json!({"from": "docker.io/library", "to": "docker.io/local"});
        }
        policies.push(t.apply(t.policy(&name, spec)?).await?.name().to_owned());
    }
    for policy in &policies {
        t.wait_ready(KIND, policy).await?;
    }
    let script =
        "echo $(id -u) $TZ $(cat $SSL_CERT_FILE) $(touch /file 2>/dev/null || echo read-only) >> /var/log/app/app.log";
    let limits = json!({"cpu": "200m", "memory": "64Mi"});
    let main =
        json!({"name": "main", "image": BUSYBOX, "command": ["sh", "-c", script], "resources": {"limits": limits}});
    let template = json!({
        "metadata": {
            "labels": {"logs": "file", "app.kubernetes.io/name": "report", "execution-id": "a1"},
            "annotations": {"example.com/time-zone": "UTC"},
        },
        "spec": {"restartPolicy": "Never", "containers": [main]},
    });

    t.create(json!({"kind": "Job", "metadata": {"name": "report"}, "spec": {"template": template}})).await?;
    // The node has neither a GPU nor Java, so this one is only admitted.
    let trainer = main.with(json!({"image": "temurin:21", "resources": {"limits": {"nvidia.com/gpu": "1"}}}));
    let on_a_gpu = json!({
        "metadata": {"labels": {"accelerator": "gpu", "runtime": "go"}, "annotations": {"example.com/otel-java": "true"}},
        "spec": {"serviceAccountName": "trainer", "containers": [trainer]},
    });
    let Reply { object: admitted, warnings, .. } = t.dry_run(pod("train").with(template).with(on_a_gpu)).await?;

    t.wait_ready("Job", "report").await?;
    let ran = t.pods("").await?.pop().context("the Job has no pod")?;
    assert_eq!(t.logs(ran.name(), "log-shipper").await?, "65532 UTC authorities read-only\n");
    assert_eq!(ran["spec"]["initContainers"][0]["image"], "docker.io/local/busybox:1");
    // That sample says in its first lines that it cannot work under such a quota.
    let is_expected =
        |warning: &String| warning.contains("no-cpu-limits: skipped") && warning.contains("ResourceQuota");
    ensure!(warnings.len() == 3 && warnings.iter().all(is_expected), "{warnings:?}");
    let records = [&ran, &admitted].map(|pod| pod["metadata"]["annotations"][RECORD].text()).concat();
    // The sample for debug containers has its own test in such a namespace, and no quota counts those.
    policies.retain(|policy| !records.contains(&format!("{policy}=")) && !policy.ends_with("debug-restricted"));
    ensure!(policies.is_empty(), "no pod got {policies:?}");
    Ok(())
}

pub async fn hardening_leaves_a_pod_the_token_of_its_service_account(t: &Sandbox) -> Result<()> {
    apply_recipes(t, &["hardening"], json!({"pod-security.kubernetes.io/enforce": "restricted"})).await?;
    t.create(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "reader"}})).await?;
    let script = "test -s /var/run/secrets/kubernetes.io/serviceaccount/token && echo token for $(id -u)";
    let main = json!({"name": "main", "image": BUSYBOX, "command": ["sh", "-c", script]});
    let spec = json!({"serviceAccountName": "reader", "restartPolicy": "Never", "containers": [main]});
    t.create(pod("client").with(json!({"spec": spec}))).await?;

    t.wait_for("Pod", "client", "succeed", |pod| pod["status"]["phase"] == "Succeeded").await?;
    assert_eq!(t.logs("client", "main").await?, "token for 65532\n");
    Ok(())
}

pub async fn logging_ships_the_last_lines_of_a_short_job(t: &Sandbox) -> Result<()> {
    apply_recipes(t, &["logging-sidecar"], json!({"team": "batch"})).await?;
    let script = "exec >> /var/log/app/app.log; for n in $(seq 10); do sleep 0.1; echo $n; done";
    let main = json!({"name": "main", "image": BUSYBOX, "command": ["sh", "-c", script]});
    let task =
        json!({"metadata": {"labels": {"logs": "file"}}, "spec": {"restartPolicy": "Never", "containers": [main]}});
    t.create(pod("task").with(task)).await?;

    t.wait_for("Pod", "task", "succeed", |pod| pod["status"]["phase"] == "Succeeded").await?;
    assert_eq!(t.logs("task", "log-shipper").await?, "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n");
    Ok(())
}

pub async fn scheduling_pull_and_flyte_defaults_arrive(t: &Sandbox) -> Result<()> {
    let labels = json!({"stage": "production", "registry": "private", "platform": "flyte"});
    apply_recipes(t, &["gpu-pool", "zone-spread", "pull-secrets", "flyte-tasks"], labels).await?;
    let task = "{
        metadata: {
            labels: {accelerator: gpu, app.kubernetes.io/name: train, execution-id: a1},
            annotations: {primary_container_name: main}},
        spec: {
            automountServiceAccountToken: false, imagePullSecrets: [{name: own}],
            containers: [{name: uploader, image: busybox:1}, {name: main, image: busybox:1}]}}";

    let spec = admitted(t, task.objects("")?.remove(0)).await?["spec"].take();

    let (uploader, main) = (&spec["containers"][0], &spec["containers"][1]);
    assert_eq!(spec["nodeSelector"], json!({"pool": "gpu"}));
    assert!(spec["tolerations"].items().iter().any(|toleration| toleration["key"] == "nvidia.com/gpu"), "{spec}");
    assert_eq!((&uploader["resources"], &main["resources"]["limits"]), (&json!({}), &json!({"nvidia.com/gpu": "1"})));
    assert_eq!(spec["topologySpreadConstraints"][0]["matchLabelKeys"], json!(["app.kubernetes.io/name"]));
    assert_eq!(spec["imagePullSecrets"].names(), ["own", "private-registry"]);
    assert_eq!((uploader["volumeMounts"].names(), main["volumeMounts"].names()), (vec![], vec!["shared-memory"]));
    let published = t.get("PodTemplate", "flyte-template").await?;
    assert_eq!(published["template"]["spec"]["containers"].names(), ["default", "primary"]);
    Ok(())
}
