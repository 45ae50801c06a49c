//! The Service's settings and the disruption budget.

use http::Method;

use super::*;

pub async fn service_has_its_settings_until_they_are_removed(t: &Sandbox) -> Result<()> {
    let plain = app(json!({"runtime": {"port": 8080}}));
    roll_out(t, &plain).await?;
    let (before, pods) = (t.get("Service", RUNTIME).await?, t.get("Deployment", RUNTIME).await?["spec"].take());
    let service = json!({
        "type": "LoadBalancer",
        "sessionAffinity": "ClientIP",
        "labels": {"exposed": "public"},
        "annotations": {"example.com/scheme": "internal"},
        "ports": [{"name": "http", "port": 80}, {"port": 9090}],
    });
    let builder = idle_builder().with(json!({"service": {"ports": [{"port": 53, "protocol": "UDP"}]}}));
    let exposed = plain.with(json!({"spec": {"runtime": {"service": service}, "builder": builder}}));
    roll_out(t, &exposed).await?;
    let rendered = render(t, &exposed).await?;
    let services = Vec::from_iter(rendered.iter().filter(|object| object["kind"] == "Service"));
    assert_eq!(services.len(), 2);
    for wanted in services {
        let stored = t.get("Service", wanted.name()).await?;
        let wanted = wanted.clone().with(json!({"metadata": {"namespace": t.namespace}}));
        ensure!(covers(&stored, &wanted), "{wanted} is not in {stored}");
    }
    assert_eq!(t.get("Deployment", RUNTIME).await?["spec"], pods);

    roll_out(t, &plain).await?;
    let after = t.get("Service", RUNTIME).await?;
    for field in ["/spec", "/metadata/labels", "/metadata/annotations", "/metadata/uid"] {
        assert_eq!(after.pointer(field), before.pointer(field));
    }
    t.wait_gone("Service", BUILDER).await
}

pub async fn budget_holds_back_an_eviction_until_it_is_removed(t: &Sandbox) -> Result<()> {
    roll_out(t, &app(json!({"poolsize": 1, "runtime": {"disruptionBudget": {"minAvailable": 1}}}))).await?;
    let name = pod_names(t).await?.pop_first().context("there is no pod")?;
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
    let path = t.path("Pod", &format!("{name}/eviction"))?;
    let evict = async || t.request(Method::POST, &path, "application/json", &eviction).await;
    let counted = async || {
        t.wait_for("PodDisruptionBudget", RUNTIME, "count the pod", |it| it["status"]["currentHealthy"] == 1).await
    };

    // Someone who deletes the budget gets it back.
    counted().await?;
    t.delete("PodDisruptionBudget", RUNTIME).await?;
    counted().await?;
    let refusal = evict().await.err().context("the pod was evicted")?.downcast::<Refusal>()?;
    ensure!(refusal.code == 429 && refusal.message.contains("disruption budget"), "{refusal}");

    roll_out(t, &app(json!({"poolsize": 1, "runtime": {"disruptionBudget": {"maxUnavailable": "0%"}}}))).await?;
    let spec = t.get("PodDisruptionBudget", RUNTIME).await?["spec"].take();
    assert_eq!((&spec["minAvailable"], &spec["maxUnavailable"]), (&Value::Null, &json!("0%")));

    roll_out(t, &app(json!({"poolsize": 1}))).await?;
    t.wait_gone("PodDisruptionBudget", RUNTIME).await?;
    evict().await.map(drop)
}
