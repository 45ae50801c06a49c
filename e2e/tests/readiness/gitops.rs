//! Helm's wait, and the files in `config/gitops/`.

use super::fixtures::*;
use crate::harness::*;

fn gitops_objects(file: &str) -> Result<Vec<Value>> {
    std::fs::read_to_string(repository("config/gitops").join(file))?.objects("")
}

pub async fn helm_upgrade_wait_fails_for_a_broken_image_and_passes_for_a_good_one(t: &Sandbox) -> Result<()> {
    t.file("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")?;
    let spec = json!({"poolsize": 1, "runtime": {"image": "{{ .Values.image }}"}});
    let environment = json!({"apiVersion": "podtailor.dev/v1alpha1", "spec": spec});
    t.file("chart/templates/shop.yaml", &empty_environment("shop", json!([])).with(environment).to_string())?;
    let chart = t.folder().join("chart").display().to_string();
    let upgrade = async |image, timeout| {
        t.run("helm", &["upgrade", "--install", "shop", &chart, "--wait", timeout, &format!("--set=image={image}")])
            .await
    };

    upgrade(BUSYBOX, "--timeout=2m").await?.success()?;
    let broken = upgrade(MISSING_IMAGE, "--timeout=10s").await?;
    ensure!(broken.code != 0 && broken.stderr.contains("Environment"), "{broken}");
    t.wait_condition("Environment", "shop", "Ready=False", "ImagePullFailed").await?;

    upgrade(OTHER_BUSYBOX, "--timeout=2m").await?.success()?;
    let pods = t.pods("podtailor.dev/environment=shop").await?;
    let [pod] = &pods[..] else { bail!("helm returned with {} pods", pods.len()) };
    assert_eq!(pod["spec"]["containers"][0]["image"], OTHER_BUSYBOX);
    assert_eq!(pod.condition("Ready")["status"], "True");
    Ok(())
}

pub async fn argo_cd_health_check_follows_real_statuses(t: &Sandbox) -> Result<()> {
    let environment = empty_environment("app", json!([]));
    let unseen = t.dry_run(&environment).await?.object;
    assert_eq!(health(t, &unseen).await?.0, "Progressing");
    assert_eq!(health(t, &unseen.with(json!({"status": null}))).await?.0, "Progressing");

    t.apply(&environment).await?;
    assert_eq!(health(t, &t.wait_ready("Environment", "app").await?).await?.0, "Healthy");

    // The reply to an edit has the new generation and the old status.
    let edited = t.apply(empty_environment("app", json!([{"kind": "Job", "name": "seed"}]))).await?;
    assert_eq!(health(t, &edited).await?.0, "Progressing");
    t.wait_condition("Environment", "app", "Ready=False", "").await?;
    let (status, message) = health(t, &t.get("Environment", "app").await?).await?;
    ensure!(status == "Progressing" && message.contains("seed"), "{status}: {message}");

    t.apply(workload("Job", "seed", json!({}), script("exit 9"))).await?;
    t.wait_condition("Environment", "app", "Stalled=True", "").await?;
    let (status, message) = health(t, &t.get("Environment", "app").await?).await?;
    ensure!(status == "Degraded" && message.starts_with("BackoffLimitExceeded: "), "{status}: {message}");
    let suspended = t.patch("Environment", "app", json!({"spec": {"suspend": true}})).await?;
    assert_eq!(health(t, &suspended).await?, ("Healthy".into(), "Suspended: spec.suspend is true".into()));

    let policy = t.apply_policy("team", json!({"template": {"metadata": {"labels": {"team": "red"}}}})).await?;
    assert_eq!(health(t, &t.get("PodDefaults", &policy).await?).await?.0, "Healthy");
    t.apply(t.team_policy("ours", "{}")?).await?;
    assert_eq!(health(t, &t.wait_ready("NamespacedPodDefaults", "ours").await?).await?.0, "Healthy");
    Ok(())
}

/// Runs the kind's check as Argo CD does by default: on the global `obj`, without Lua's libraries.
async fn health(t: &Sandbox, object: &Value) -> Result<(String, String)> {
    let key = format!("resource.customizations.health.podtailor.dev_{}", object["kind"].text());
    let config = gitops_objects("argocd-cm.yaml")?.remove(0);
    let program = format!(
        "local check = assert(loadfile(arg[1]))
         local health = setfenv(check, {{obj = {}, ipairs = ipairs}})()
         io.write(health.status, '\\n', health.message)",
        lua(
            &json!({"metadata": {"generation": object["metadata"]["generation"]}, "spec": object["spec"], "status": object["status"]})
        ),
    );
    let files = [t.file("run.lua", &program)?, t.file("check.lua", config["data"][&key].text())?];
    let printed = t.run("lua5.1", &[&files[0], &files[1]]).await?.success()?;
    let (status, message) = printed.split_once('\n').context("no message")?;
    Ok((status.to_owned(), message.to_owned()))
}

fn lua(value: &Value) -> String {
    let table = |entries: Vec<String>| format!("{{{}}}", entries.join(", "));
    match value {
        Value::Null => "nil".to_owned(),
        Value::Array(items) => table(items.iter().map(lua).collect()),
        Value::Object(map) => table(map.iter().map(|(key, value)| format!("[{key:?}] = {}", lua(value))).collect()),
        scalar => scalar.to_string(),
    }
}

pub async fn admission_policy_holds_back_pods_until_the_policy_is_in_force(t: &Sandbox) -> Result<()> {
    let text = std::fs::read_to_string(repository("config/gitops/require-policy.yaml"))?;
    let text = text.replace("corporate-proxy", &t.name("proxy")).replace("[shop]", "[$NAMESPACE]");
    t.apply(text).await?;
    let refusal = eventually("the admission policy to take effect", async || t.refusal(pod("early")).await).await?;
    ensure!(refusal.contains(&format!("PodDefaults {}", t.name("proxy"))), "{refusal}");

    // Nor is a record enough that names only another policy, with a longer name.
    let spec = json!({"template": {"metadata": {"labels": {"proxy": "on"}}}});
    t.apply_policy("proxy-too", &spec).await?;
    t.refusal(pod("early")).await?;
    t.dry_run(pod("exempt").with(json!({"metadata": {"labels": {"podtailor.dev/skip": "true"}}}))).await?;
    let skipping = json!({"podtailor.dev/skip-policies": format!("other, {}", t.name("proxy"))});
    t.dry_run(pod("exempt").with(json!({"metadata": {"annotations": skipping}}))).await?;

    t.apply(healthy("Deployment", "web")).await?;
    let mut waiter = Waiter::start(t, &["deploy/web"])?;
    waiter.sees(&["(FailedCreate)", "ValidatingAdmissionPolicy"]).await?;
    t.apply_policy("proxy", &spec).await?;
    waiter.exits_with(0).await?;
    assert_eq!(t.pods("app=web,proxy=on").await?.len(), 1);
    Ok(())
}
