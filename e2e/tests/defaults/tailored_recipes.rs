//! The policies in `config/samples/policies` that match on content, override, remove, mirror or have variables.

use super::*;

const GPU: &str = "nvidia.com/gpu";
const TIME_ZONE: &str = "example.com/time-zone";

/// A container that runs a script.
pub fn running(name: &str, image: &str, script: &str) -> Value {
    json!({"name": name, "image": image, "command": ["sh", "-c", script]})
}

/// A pod that runs a script once.
pub fn task(name: &str, script: &str) -> Value {
    pod(name).with(json!({"spec": {"restartPolicy": "Never", "containers": [running("main", BUSYBOX, script)]}}))
}

/// Creates the pod, and gives what its container `main` printed.
pub async fn printed_by(t: &Sandbox, task: Value) -> Result<String> {
    t.create(&task).await?;
    t.wait_for("Pod", task.name(), "succeed", |pod| pod["status"]["phase"] == "Succeeded").await?;
    Ok(t.logs(task.name(), "main").await?.trim_end().to_owned())
}

pub async fn annotate_namespace(t: &Sandbox, annotations: Value) -> Result<()> {
    t.patch("Namespace", &t.namespace, json!({"metadata": {"annotations": annotations}})).await.map(drop)
}

fn tolerates(pod: &Value, key: &str) -> bool {
    pod["spec"]["tolerations"].items().iter().any(|toleration| toleration["key"] == key)
}

/// The node plays a GPU pool, with a resource that no device stands behind.
pub async fn only_a_pod_that_asks_for_a_gpu_runs_in_the_pool(t: &Sandbox) -> Result<()> {
    t.apply_policy("gpu", recipe("gpu-requests")?).await?;
    let set_pool = async |pool: Value, gpus: Value| {
        t.patch("Node", NODE, json!({"metadata": {"labels": {"pool": pool}}})).await?;
        let status = json!({"status": {"capacity": {GPU: gpus}, "allocatable": {GPU: null}}});
        t.patch("Node", &format!("{NODE}/status"), status).await.map(drop)
    };
    set_pool(json!("gpu"), json!("1")).await?;
    let outcome = async {
        t.wait_for("Node", NODE, "offer the GPU", |node| node["status"]["allocatable"][GPU] == "1").await?;
        t.patch("Node", NODE, json!({"spec": {"taints": [{"key": GPU, "effect": "NoSchedule"}]}})).await?;
        let trainer = json!({"name": "trainer", "image": BUSYBOX, "resources": {"limits": {GPU: "1"}}});
        let containers = json!([{"name": "main", "image": BUSYBOX}, trainer]);
        t.create(pod("train").with(json!({"spec": {"containers": containers}}))).await?;
        let train = t.wait_ready("Pod", "train").await?;
        ensure!(train["spec"]["nodeSelector"] == json!({"pool": "gpu"}), "{train}");

        let web = t.create(pod("web")).await?;
        ensure!(web["spec"]["nodeSelector"].is_null() && !tolerates(&web, GPU), "{web}");
        t.wait_condition("Pod", "web", "PodScheduled=False", "Unschedulable").await.map(drop)
    }
    .await;
    outcome.and(set_pool(Value::Null, Value::Null).await)
}

pub async fn only_java_containers_get_java_options(t: &Sandbox) -> Result<()> {
    // The node has no Java image. A container is judged by the one that its author wrote.
    let stand_in = json!({"images": [{"from": "registry.example.com/openjdk", "to": "docker.io/local/busybox"}]});
    apply_all(t, [recipe("java-options")?, stand_in]).await?;
    let (java, script) = ("registry.example.com/openjdk:1", "echo options: $JAVA_TOOL_OPTIONS");
    let own = json!({"env": [{"name": "JAVA_TOOL_OPTIONS", "value": "-Xmx1g"}]});
    let containers =
        [running("main", java, script), running("tuned", java, script).with(own), running("proxy", BUSYBOX, script)];

    let main = printed_by(t, task("shop", "").with(json!({"spec": {"containers": containers}}))).await?;

    assert_eq!(main, "options: -XX:MaxRAMPercentage=75");
    assert_eq!(t.logs("shop", "tuned").await?, "options: -Xmx1g\n");
    assert_eq!(t.logs("shop", "proxy").await?, "options:\n");
    Ok(())
}

pub async fn pod_carries_its_namespaces_cost_centre(t: &Sandbox) -> Result<()> {
    let retail = t.another_namespace("retail", json!({"cost-centre": "retail"})).await?;
    t.apply_policy("centre", recipe("cost-centre")?).await?;
    let mut task = task("report", "echo $CENTRE").with(json!({"metadata": {"labels": {"cost-centre": "other"}}}));
    task["spec"]["containers"][0]["env"] =
        json!([{"name": "CENTRE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['cost-centre']"}}}]);

    assert_eq!(printed_by(&retail, task.clone()).await?, "retail");
    assert_eq!(printed_by(t, task).await?, "unassigned");
    Ok(())
}

pub async fn only_one_teams_one_app_is_exempt(t: &Sandbox) -> Result<()> {
    let billing = t.another_namespace("billing", json!({})).await?;
    let mut spec = recipe("exempt-one-app")?;
    *spec.pointer_mut("/exclude/0/metadata/namespace").context("it names no namespace")? = json!(billing.namespace);
    t.apply_policy("read-only", spec).await?;

    for (place, app, root) in
        [(&billing, "invoices", "writable"), (&billing, "ledger", "read-only"), (t, "invoices", "read-only")]
    {
        let task = task(app, "touch /file 2>/dev/null && echo writable || echo read-only");
        let printed = printed_by(place, task.with(json!({"metadata": {"labels": {"app": app}}}))).await?;
        assert_eq!(printed, root, "{app} in {}", place.namespace);
    }
    Ok(())
}

pub async fn public_images_come_from_the_mirror(t: &Sandbox) -> Result<()> {
    t.apply_policy("mirror", recipe("registry-mirror")?).await?;
    let digest = format!("@sha256:{}", "0".repeat(64));
    for (written, expected) in [
        ("nginx:1.27".to_owned(), "mirror.example.com/docker/library/nginx:1.27".to_owned()),
        ("index.docker.io/team/app".to_owned(), "mirror.example.com/docker/team/app".to_owned()),
        (format!("quay.io/team/app{digest}"), format!("mirror.example.com/quay/team/app{digest}")),
        ("registry.example.com/app:1".to_owned(), "registry.example.com/app:1".to_owned()),
    ] {
        let [main, setup] = ["main", "setup"].map(|name| json!({"name": name, "image": written}));
        let pod = admitted(t, json!({"spec": {"containers": [main], "initContainers": [setup]}})).await?;
        for list in ["containers", "initContainers"] {
            assert_eq!(pod["spec"][list][0]["image"], expected, "{written} in {list}");
        }
    }
    Ok(())
}

/// The cluster has no registry, so the node's own images play the mirror.
pub async fn rewritten_image_runs(t: &Sandbox) -> Result<()> {
    let mut spec = recipe("registry-mirror")?;
    spec["images"][1]["to"] = json!("docker.io/local");
    t.apply_policy("mirror", spec).await?;
    let main = running("main", "quay.io/busybox:2", "echo mirrored");

    assert_eq!(printed_by(t, task("web", "").with(json!({"spec": {"containers": [main]}}))).await?, "mirrored");
    assert_eq!(t.get("Pod", "web").await?["spec"]["containers"][0]["image"], "docker.io/local/busybox:2");
    Ok(())
}

pub async fn forced_pull_policy_runs_a_pod_with_no_registry(t: &Sandbox) -> Result<()> {
    t.apply_policy("pull", recipe("pull-policy")?).await?;
    let [main, setup] =
        ["main", "setup"].map(|name| running(name, BUSYBOX, "echo started").with(json!({"imagePullPolicy": "Always"})));
    let task = task("web", "").with(json!({"spec": {"containers": [main], "initContainers": [setup]}}));

    let spec = t.dry_run(&task).await?.object["spec"].take();

    assert_eq!(
        ["containers", "initContainers"].map(|list| spec[list][0]["imagePullPolicy"].text()),
        ["IfNotPresent"; 2]
    );
    assert_eq!(printed_by(t, task).await?, "started");
    Ok(())
}

pub async fn cpu_limits_go_and_the_requests_stay(t: &Sandbox) -> Result<()> {
    t.apply_policy("unthrottled", recipe("no-cpu-limits")?).await?;
    let limited = json!({"resources": {"limits": {"cpu": "10m", "memory": "64Mi"}}});
    let [main, setup] = ["main", "setup"].map(|name| running(name, BUSYBOX, "echo started").with(limited.clone()));

    let task = task("web", "").with(json!({"spec": {"containers": [main], "initContainers": [setup]}}));
    assert_eq!(printed_by(t, task).await?, "started");

    let stored = t.get("Pod", "web").await?;
    let resources = json!({"limits": {"memory": "64Mi"}, "requests": {"cpu": "10m", "memory": "64Mi"}});
    for list in ["containers", "initContainers"] {
        assert_eq!(stored["spec"][list][0]["resources"], resources, "{list}");
    }
    assert_eq!(stored["status"]["qosClass"], "Burstable");
    Ok(())
}

pub async fn kubectl_debug_passes_the_restricted_level_and_changes_nothing_else(t: &Sandbox) -> Result<()> {
    t.label_namespace(json!({"pod-security.kubernetes.io/enforce": "restricted"})).await?;
    // On the container, so that a debug container inherits none of it.
    let confined = json!({
        "runAsNonRoot": true,
        "runAsUser": 1000,
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    let main = json!({"name": "main", "image": BUSYBOX, "securityContext": confined});
    t.create(pod("web").with(json!({"spec": {"containers": [main]}}))).await?;
    let before = t.wait_ready("Pod", "web").await?;
    let debug = async |profile: &str| {
        let flags = [format!("--image={BUSYBOX}"), format!("--container={profile}"), format!("--profile={profile}")];
        t.run("kubectl", &["debug", "web", &flags[0], &flags[1], &flags[2], "--", "id", "-u"]).await
    };
    let refused = debug("baseline").await?;
    ensure!(refused.code != 0 && refused.stderr.contains("violates PodSecurity"), "{refused}");

    // The pod lacks what the second one gives, and must not get it now.
    let for_new_pods = with_variable("STATE", "given").with(json!({"template": {"metadata": {"labels": {"a": "b"}}}}));
    apply_all(t, [recipe("debug-restricted")?, for_new_pods]).await?;
    for profile in ["baseline", "general"] {
        debug(profile).await?.success()?;
        eventually("the debug container to run", async || {
            let user = t.logs("web", profile).await?;
            ensure!(user == "65532\n", "{user:?}");
            Ok(())
        })
        .await?;
    }

    let after = t.get("Pod", "web").await?;
    assert_eq!(after["spec"]["ephemeralContainers"].names(), ["baseline", "general"]);
    assert_eq!(after["spec"].with(json!({"ephemeralContainers": null})), before["spec"]);
    for part in ["labels", "annotations"] {
        assert_eq!(after["metadata"][part], before["metadata"][part], "{part}");
    }
    Ok(())
}

pub async fn only_a_jobs_pods_prefer_spot_nodes(t: &Sandbox) -> Result<()> {
    t.apply_policy("spot", recipe("jobs-on-spot")?).await?;
    let template = json!({"spec": task("", "true")["spec"]});
    t.create(json!({"kind": "Job", "metadata": {"name": "batch"}, "spec": {"template": template}})).await?;
    t.wait_ready("Job", "batch").await?;

    let (of_job, bare) = (t.pods("").await?.pop().context("the Job has no pod")?, admitted(t, json!({})).await?);

    assert!(tolerates(&of_job, "spot") && !of_job["spec"]["affinity"]["nodeAffinity"].is_null(), "{of_job}");
    assert!(!tolerates(&bare, "spot") && bare["spec"]["affinity"].is_null(), "{bare}");
    Ok(())
}

pub async fn time_zone_is_the_pods_or_its_namespaces_or_none(t: &Sandbox) -> Result<()> {
    let paris = t.another_namespace("paris", json!({})).await?;
    annotate_namespace(&paris, json!({TIME_ZONE: "Europe/Paris"})).await?;
    t.apply_policy("zone", recipe("time-zone")?).await?;

    assert_eq!(printed_by(&paris, task("plain", "echo $TZ")).await?, "Europe/Paris");
    let own = json!({"metadata": {"annotations": {TIME_ZONE: "Asia/Tokyo"}}});
    assert_eq!(printed_by(&paris, task("own", "echo $TZ").with(own)).await?, "Asia/Tokyo");
    let Reply { object, warnings, .. } = t.dry_run(pod("web")).await?;
    assert!(variable(&object, "TZ").is_null() && warnings.is_empty(), "{warnings:?} {object}");
    Ok(())
}

pub async fn pod_in_a_namespace_annotated_a_moment_ago_has_its_value(t: &Sandbox) -> Result<()> {
    t.apply_policy("zone", recipe("time-zone")?.with(json!({"podTemplate": {"enabled": false}}))).await?;
    for round in 0..50 {
        let (fresh, zone) = (t.within(&t.name(&round.to_string())), format!("Zone/{round}"));
        let metadata = json!({"name": fresh.namespace, "labels": {TEST_LABEL: t.id()}});
        t.create(json!({"kind": "Namespace", "metadata": metadata})).await?;
        // Or the pod would wait for the default one.
        fresh.create(json!({"kind": "ServiceAccount", "metadata": {"name": "early"}})).await?;
        annotate_namespace(&fresh, json!({TIME_ZONE: zone})).await?;
        let pod = admitted(&fresh, json!({"spec": {"serviceAccountName": "early"}})).await?;
        assert_eq!(variable(&pod, "TZ").text(), zone);
    }
    Ok(())
}

pub async fn namespace_and_container_add_to_no_proxy(t: &Sandbox) -> Result<()> {
    annotate_namespace(t, json!({"example.com/no-proxy": ".team"})).await?;
    t.apply_policy("direct", recipe("no-proxy")?).await?;
    let script = "echo $NO_PROXY";
    let own = json!({"env": [{"name": "NO_PROXY", "value": "$(COMMON_NO_PROXY),db"}]});
    let plain = json!({"env": [{"name": "NO_PROXY", "value": "db"}]});
    let containers = [
        running("main", BUSYBOX, script),
        running("own", BUSYBOX, script).with(own),
        running("plain", BUSYBOX, script).with(plain),
    ];

    let main = printed_by(t, task("web", "").with(json!({"spec": {"containers": containers}}))).await?;

    assert_eq!(main, "localhost,127.0.0.1,.svc,.team");
    assert_eq!(t.logs("web", "own").await?, "localhost,127.0.0.1,.svc,.team,db\n");
    assert_eq!(t.logs("web", "plain").await?, "db,localhost,127.0.0.1,.svc,.team\n");
    Ok(())
}
