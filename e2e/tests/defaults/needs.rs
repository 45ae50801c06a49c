//! What a pod takes from ConfigMaps and from its namespace, and the objects that a policy needs.

use super::*;

const WAITING: &str = "WaitingForDependencies";

fn config_map(name: &str, data: Value) -> Value {
    json!({"kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

/// A patch for a plain pod.
fn taking_env_from(config_map: &str) -> Value {
    let main = json!({"name": "main", "image": BUSYBOX, "envFrom": [{"configMapRef": {"name": config_map}}]});
    json!({"spec": {"containers": [main]}})
}

fn mounting(config_map: &str) -> Value {
    json!({"template": {"spec": {"volumes": [{"name": "files", "configMap": {"name": config_map}}]}}})
}

async fn wait_until_it_names(t: &Sandbox, policy: &str, named: &[&str], not_named: &str) -> Result<Value> {
    let names_them = |policy: &Value| {
        let ready = policy.condition("Ready");
        let message = ready["message"].text();
        ready["reason"] == WAITING && named.iter().all(|it| message.contains(it)) && !message.contains(not_named)
    };
    t.wait_for(KIND, policy, &format!("wait for {named:?}"), names_them).await
}

pub async fn config_map_made_a_moment_before_its_pod_beats_a_default(t: &Sandbox) -> Result<()> {
    t.apply_policy("level", with_variable("LOG_LEVEL", "info")).await?;
    for name in (0..10).map(|round| format!("settings-{round}")) {
        t.create(config_map(&name, json!({"LOG_LEVEL": "debug"}))).await?;
        assert_eq!(variable(&admitted(t, taking_env_from(&name)).await?, "LOG_LEVEL"), &Value::Null);
    }
    assert_eq!(variable(&admitted(t, taking_env_from("absent")).await?, "LOG_LEVEL"), "info");

    // The cache leaves out one with so many keys, so this one is fetched whenever the watch delivers it.
    let many = Value::from_iter((0..600).map(|key| (format!("KEY_{key}"), "")));
    t.create(config_map("large", many.with(json!({"LOG_LEVEL": "trace"})))).await?;
    eventually("a fetch within its deadline", async || {
        ensure!(variable(&admitted(t, taking_env_from("large")).await?, "LOG_LEVEL").is_null());
        Ok(())
    })
    .await?;

    t.create(config_map("settings", json!({"LOG_LEVEL": "debug"}))).await?;
    let web = pod("web").with(taking_env_from("settings"));
    t.create(&web).await?;
    t.wait_ready("Pod", "web").await?;
    assert_eq!(t.exec("web", "main", "echo $LOG_LEVEL").await?, "debug\n");
    let file = t.file("web.json", &web.to_string())?;
    for arguments in [&["explain", "pod/web"][..], &["explain", "--live", "-f", &file]] {
        let explained = t.podtailor(arguments).await?;
        ensure!(explained.stdout.contains("the pod takes it from the ConfigMap settings"), "{explained}");
    }
    Ok(())
}

pub async fn edit_waits_for_a_config_map_an_account_and_a_class_and_goes_on(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("needs", with_variable("EDITION", "1")).await?;
    t.create(pod("old")).await?;
    t.wait_for(KIND, &policy, "count the pod", |policy| policy["status"]["pods"]["current"] == 1).await?;
    let class = t.name("batch");
    let main = json!({"name": "default", "envFrom": [{"configMapRef": {"name": "settings"}}]});
    let spec = json!({"priorityClassName": class, "serviceAccountName": "robot", "containers": [main]});
    edit(t, &policy, json!({"template": {"spec": spec}})).await?;

    let settings = format!("ConfigMap settings in {}", t.namespace);
    let waiting = wait_until_it_names(t, &policy, &[&settings, "ServiceAccount robot", &class], "Secret").await?;
    assert_eq!(waiting["status"]["acceptedGeneration"], 1);
    assert_eq!(variable(&admitted(t, json!({})).await?, "EDITION"), "1");
    t.create(config_map("settings", json!({"EDITION": "2"}))).await?;
    t.create(json!({"kind": "ServiceAccount", "metadata": {"name": "robot"}})).await?;
    wait_until_it_names(t, &policy, &[&class], &format!(" in {}", t.namespace)).await?;
    t.create(json!({"kind": "PriorityClass", "metadata": {"name": class}, "value": 0})).await?;

    let ready = t.wait_ready(KIND, &policy).await?;
    ensure!(ready.condition("DependenciesReady")["status"] == "True" && ready["status"]["dependencyWait"].is_null());
    assert_eq!(t.create(pod("new")).await?["spec"]["serviceAccountName"], "robot");
    t.wait_ready("Pod", "new").await?;
    assert_eq!(t.exec("new", "main", "echo $EDITION").await?, "2\n");

    t.delete("ConfigMap", "settings").await?;
    let lacking = t.wait_condition(KIND, &policy, "DependenciesReady=False", "Missing").await?;
    ensure!(lacking["message"].text().contains(&settings), "{lacking}");
    assert_eq!(t.get(KIND, &policy).await?.condition("Ready")["status"], "True");
    Ok(())
}

pub async fn edit_waits_only_for_pods_that_fit_its_match_and_a_retry_ends_the_wait(t: &Sandbox) -> Result<()> {
    let counter = t.apply_policy("counter", json!({})).await?;
    t.create(pod("old").with(json!({"spec": {"schedulerName": "none"}}))).await?;
    t.wait_for(KIND, &counter, "count the pod", |policy| policy["status"]["pods"]["current"] == 1).await?;
    let for_image = |image: &str| mounting("ca").with(json!({"match": [{"spec": {"containers": [{"image": image}]}}]}));
    let policy = t.apply_policy("ca", for_image("*/java:*")).await?;
    t.wait_condition(KIND, &policy, "DependenciesReady=False", "Missing").await?;

    edit(t, &policy, for_image("*/busybox:*")).await?;
    t.wait_condition(KIND, &policy, "Ready=False", WAITING).await?;
    t.patch(KIND, &policy, json!({"metadata": {"annotations": {"podtailor.dev/retry": "1"}}})).await?;
    t.wait_ready(KIND, &policy).await?;

    t.apply(t.team_policy("ours", mounting("ours"))?).await?;
    t.wait_condition("NamespacedPodDefaults", "ours", "Ready=False", WAITING).await?;
    t.create(config_map("ours", json!({}))).await?;
    t.wait_ready("NamespacedPodDefaults", "ours").await.map(drop)
}

pub async fn namespaces_changed_annotation_outdates_a_pod(t: &Sandbox) -> Result<()> {
    let annotate = async |centre: &str| {
        t.patch("Namespace", &t.namespace, json!({"metadata": {"annotations": {"centre": centre}}})).await
    };
    annotate("retail").await?;
    let variables = json!({"variables": [{"name": "CENTRE", "from": [{"namespaceAnnotation": "centre"}]}]});
    let policy = t.apply_policy("billing", with_variable("CENTRE", "$(CENTRE)").with(variables)).await?;
    let counted_as = async |state: &str| {
        t.wait_for(KIND, &policy, &format!("count the pod as {state}"), |it| it["status"]["pods"][state] == 1).await
    };
    t.create(pod("web")).await?;
    t.wait_ready("Pod", "web").await?;
    counted_as("current").await?;

    annotate("wholesale").await?;
    counted_as("outdated").await?;
    let explained = t.podtailor(&["explain", "pod/web"]).await?;
    ensure!(explained.stdout.contains(": outdated") && explained.stdout.contains("the pod has retail"), "{explained}");
    assert_eq!(t.exec("web", "main", "echo $CENTRE").await?, "retail\n");
    annotate("retail").await?;
    counted_as("current").await.map(drop)
}
