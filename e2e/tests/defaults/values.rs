//! Values that build on the pod's own, and the recipes that use them, with containers that print what they got.

use super::tailored_recipes::{annotate_namespace, printed_by, running, task};
use super::*;

const ROLE: &str = "arn:aws:iam::111122223333:role/reader";
/// The chart's `copies.secrets` has this name.
const PULL_SECRET: &str = "e2e-registry";

pub fn account_with_a_role(name: &str) -> Value {
    let metadata = json!({"name": name, "annotations": {"eks.amazonaws.com/role-arn": ROLE}});
    json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
}

pub async fn create_sources(t: &Sandbox) -> Result<()> {
    t.create(json!({"kind": "ConfigMap", "metadata": {"name": "ca-bundle"}, "data": {"ca.crt": "ours"}})).await?;
    let secret = json!({"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": "{}"}});
    t.create(secret.with(json!({"kind": "Secret", "metadata": {"name": PULL_SECRET}}))).await.map(drop)
}

/// A recipe that copies from [`create_sources`], if it copies at all.
pub fn recipe_with_sources_in(t: &Sandbox, name: &str) -> Result<Value> {
    let spec =
        recipe(name)?.to_string().replace(r#""namespace":"platform""#, &format!(r#""namespace":"{}""#, t.namespace));
    Ok(serde_json::from_str(&spec.replace(r#""name":"registry""#, &format!(r#""name":"{PULL_SECRET}""#)))?)
}

pub async fn process_gets_its_own_value_extended_wherever_that_comes_from(t: &Sandbox) -> Result<()> {
    injector::install(t).await?;
    t.create(json!({"kind": "ConfigMap", "metadata": {"name": "jvm"}, "data": {"OPTIONS": "-map"}})).await?;
    t.create(json!({"kind": "Secret", "metadata": {"name": "jvm"}, "stringData": {"OPTIONS": "-secret"}})).await?;
    let mut default = with_variable("OPTIONS", "-default");
    default["template"]["spec"]["containers"][0]["name"] = "defaulted".into();
    apply_all(t, [with_variable("OPTIONS", "$(OPTIONS) -agent"), with_variable("PATH", "$(PATH):/tools"), default])
        .await?;
    let own = |value: Value| json!({"env": [value.with(json!({"name": "OPTIONS"}))]});
    let key = json!({"name": "jvm", "key": "OPTIONS"});
    let rows = [
        ("main", own(json!({"value": "-own"})), "-own -agent"),
        ("referring", own(json!({"valueFrom": {"secretKeyRef": key}})), "-secret -agent"),
        ("optional", own(json!({"valueFrom": {"secretKeyRef": key.with(json!({"optional": true}))}})), "-secret"),
        ("mapped", json!({"envFrom": [{"configMapRef": {"name": "jvm"}}]}), "-map -agent"),
        ("hidden", json!({"envFrom": [{"secretRef": {"name": "jvm"}}]}), "-agent"),
        ("defaulted", json!({}), "-default -agent"),
        ("empty", own(json!({"value": ""})), "-agent"),
        ("bare", json!({}), "-agent"),
    ];
    let script = "echo \"$OPTIONS\"; echo $PATH | grep -c /tools; exec sleep 3600";
    let containers = rows.each_ref().map(|(name, own, _)| running(name, BUSYBOX, script).with(own.clone()));

    for (name, beside) in [("alone", json!({})), ("injected", json!({"metadata": {"labels": {"inject": "true"}}}))] {
        let pod = pod(name).with(json!({"spec": {"containers": containers}})).with(beside);
        let warnings = t.dry_run(&pod).await?.warnings.join("\n");
        ensure!(warnings.contains("value is optional") && warnings.contains("the Secret jvm in envFrom"), "{warnings}");
        t.create(pod).await?;
        t.wait_ready("Pod", name).await?;
        for (container, _, expected) in &rows {
            eventually("the container's output", async || {
                let printed = t.logs(name, container).await?;
                ensure!(printed == format!("{expected}\n0\n"), "{container} of {name}: {printed}");
                Ok(())
            })
            .await?;
        }
    }
    assert_eq!(t.exec("injected", "proxy", "echo $OPTIONS").await?, "-agent\n");
    Ok(())
}

pub async fn account_made_in_one_apply_with_its_pod_gives_its_role(t: &Sandbox) -> Result<()> {
    t.apply_policy("identity", recipe("cloud-identity")?).await?;
    let script = "test -s $AWS_WEB_IDENTITY_TOKEN_FILE && echo $AWS_ROLE_ARN";
    let client = task("client", script).with(json!({"apiVersion": "v1", "spec": {"serviceAccountName": "reader"}}));
    // An account with this much is never cached, so each of its pods has it fetched.
    let large = account_with_a_role("large").with(json!({"metadata": {"annotations": {"notes": "x".repeat(2000)}}}));
    let objects = json!({"apiVersion": "v1", "kind": "List", "items": [large, account_with_a_role("reader"), client]});

    t.kubectl(&["apply", "-f", &t.file("all.json", &objects.to_string())?]).await?;

    t.wait_for("Pod", "client", "succeed", |pod| pod["status"]["phase"] == "Succeeded").await?;
    assert_eq!(t.logs("client", "main").await?.trim_end(), ROLE);
    assert_eq!(variable(&admitted(t, json!({"spec": {"serviceAccountName": "large"}})).await?, "AWS_ROLE_ARN"), ROLE);
    assert!(variable(&admitted(t, json!({})).await?, "AWS_ROLE_ARN").is_null());
    let explained = t.podtailor(&["explain", "pod/client"]).await?.success()?;
    ensure!(explained.contains(ROLE), "{explained}");
    Ok(())
}

pub async fn agent_reaches_annotated_pods_and_an_annotated_namespace_outdates_the_others(t: &Sandbox) -> Result<()> {
    let mut spec = recipe("otel-java")?;
    // The node has no image with the agent, so a file of busybox plays it.
    let init = &mut spec["template"]["spec"]["initContainers"][0];
    (init["image"], init["command"][1]) = (BUSYBOX.into(), "/etc/hostname".into());
    let policy = t.apply_policy("agent", spec).await?;
    let annotated = |value: &str| json!({"metadata": {"annotations": {"example.com/otel-java": value}}});
    let mut cart = task("cart", "test -s /otel/javaagent.jar && echo $OTEL_SERVICE_NAME $JAVA_TOOL_OPTIONS")
        .with(annotated("true"));
    cart["spec"]["containers"][0]["env"] = json!([{"name": "JAVA_TOOL_OPTIONS", "value": "-Xmx1g"}]);
    assert_eq!(printed_by(t, cart).await?, "cart -Xmx1g -javaagent:/otel/javaagent.jar");
    let stored = t.get("Pod", "cart").await?["spec"].take();
    let has_the_token = |list: &str| stored[list][0]["volumeMounts"].to_string().contains("kube-api-access-");
    assert_eq!((has_the_token("initContainers"), has_the_token("containers")), (false, true));

    assert!(t.create(pod("plain")).await?["spec"]["initContainers"].is_null());
    t.create(pod("opted-out").with(annotated("false"))).await?;
    assert!(t.find("PodTemplate", &policy).await?.is_none());
    annotate_namespace(t, json!({"example.com/otel-java": "true"})).await?;
    t.wait_exists("PodTemplate", &policy).await?;
    t.wait_for(KIND, &policy, "count one pod", |it| {
        it["status"]["pods"] == json!({"matched": 1, "current": 0, "outdated": 1})
    })
    .await?;
    let explained = t.podtailor(&["explain", "pod/opted-out"]).await?.success()?;
    ensure!(explained.contains(r#"INJECT must match "true", and is "false""#), "{explained}");
    Ok(())
}

pub async fn cluster_time_zone_reaches_all_but_a_namespace_that_opts_out(t: &Sandbox) -> Result<()> {
    let utc = t.another_namespace("utc", json!({})).await?;
    annotate_namespace(&utc, json!({"example.com/local-time": "false"})).await?;
    t.apply_policy("zone", recipe("cluster-time-zone")?).await?;
    assert_eq!(printed_by(t, task("web", "echo $TZ")).await?, "Europe/Amsterdam");
    assert_eq!(printed_by(&utc, task("web", "echo $TZ")).await?, "");
    Ok(())
}

pub async fn amounts_follow_the_limits_and_every_empty_dir_gets_a_size(t: &Sandbox) -> Result<()> {
    t.label_namespace(json!({"overcommit": "true"})).await?;
    let modes = json!({"template": {"spec": {"volumes": [{"name": "*", "downwardAPI": {"defaultMode": 0o400}}]}}});
    apply_all(t, [recipe("requests-from-limits")?, recipe("go-limits")?, recipe("empty-dir-size")?, modes]).await?;
    let own = json!({"resources": {"limits": {"cpu": "1200m", "memory": "100Mi"}}, "volumeMounts": [{"name": "facts", "mountPath": "/facts"}]});
    let main = running("main", BUSYBOX, "echo $GOMEMLIMIT $GOMAXPROCS $(stat -Lc %a /facts/name)").with(own);
    let facts = json!({"items": [{"path": "name", "fieldRef": {"fieldPath": "metadata.name"}}]});
    let volumes = json!([{"name": "scratch", "emptyDir": {}}, {"name": "facts", "downwardAPI": facts}]);
    let go = json!({"metadata": {"labels": {"runtime": "go"}}, "spec": {"containers": [main], "volumes": volumes}});

    assert_eq!(printed_by(t, task("web", "").with(go)).await?, "94371840 2 400");
    let spec = t.get("Pod", "web").await?["spec"].take();
    assert_eq!(spec["containers"][0]["resources"]["requests"], json!({"cpu": "300m", "memory": "50Mi"}));
    assert_eq!(spec["volumes"].named("scratch")["emptyDir"], json!({"sizeLimit": "1Gi"}));
    Ok(())
}

pub async fn bad_field_of_every_volume_is_refused_by_the_dry_run(t: &Sandbox) -> Result<()> {
    let spec = json!({"template": {"spec": {"volumes": [{"name": "*", "secret": {"defaultMode": 0o1000}}]}}});
    let policy = t.apply(t.policy("modes", spec)?).await?;
    let stalled = t.wait_condition(KIND, policy.name(), "Stalled", "InvalidSpec").await?;
    ensure!(stalled["message"].text().contains("defaultMode"), "{stalled}");
    Ok(())
}

pub async fn every_host_but_our_own_goes_behind_the_mirror(t: &Sandbox) -> Result<()> {
    t.apply_policy("mirror", recipe("mirror-every-host")?).await?;
    for (written, expected) in [
        ("redis:7", "mirror.example.com/docker.io/library/redis:7"),
        ("other.example.com:5000/a/b", "mirror.example.com/other.example.com-5000/a/b"),
        ("registry.example.com/a:1", "registry.example.com/a:1"),
    ] {
        let pod = admitted(t, json!({"spec": {"containers": [{"name": "main", "image": written}]}})).await?;
        assert_eq!(pod["spec"]["containers"][0]["image"], expected);
    }
    Ok(())
}

pub async fn new_tenant_gets_the_ca_bundle_and_the_pull_secret(t: &Sandbox) -> Result<()> {
    create_sources(t).await?;
    apply_all(t, [recipe_with_sources_in(t, "ca-bundle")?, recipe_with_sources_in(t, "copied-pull-secret")?]).await?;
    let shop = t.another_namespace("shop", json!({"tier": "tenant"})).await?;
    assert_eq!(printed_by(&shop, task("web", "cat $SSL_CERT_DIR/ca.crt")).await?, "ours");
    assert_eq!(shop.get("Pod", "web").await?["spec"]["imagePullSecrets"].names(), [PULL_SECRET]);
    assert_eq!(shop.wait_exists("Secret", PULL_SECRET).await?["type"], "kubernetes.io/dockerconfigjson");
    Ok(())
}
