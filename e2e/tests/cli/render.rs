//! `podtailor render --live`.

use crate::harness::{EXCLUDED_NAMESPACE, Result, Sandbox, Value, ValueExt, ensure, eventually, json, pod};

fn policy_for_ml(hostname: &str) -> Value {
    json!({"namespaceSelector": {"matchLabels": {"team": "ml"}}, "template": {"spec": {"hostname": hostname}}})
}

async fn render(t: &Sandbox, objects: &[&Value]) -> Result<Vec<Value>> {
    let file = t.file("input.json", &objects.iter().map(ToString::to_string).collect::<String>())?;
    let output = t.podtailor(&["render", "--live", "-o", "json", "-f", &file]).await?;
    ensure!(output.code == 0, "{output}");
    Ok(output.json()?["items"].items().to_vec())
}

pub async fn live_preview_agrees_with_admission_and_takes_an_edit_from_the_input(t: &Sandbox) -> Result<()> {
    let ml = t.another_namespace("ml", json!({"team": "ml"})).await?;
    let name = t.apply_policy("names", policy_for_ml("stored")).await?;
    let task = pod("task");

    // The context gives the namespace, and the cluster gives its labels and the policy.
    for (place, hostname) in [(t, Value::Null), (&ml, json!("stored"))] {
        let previewed = render(place, &[&task]).await?;
        ensure!(previewed.len() == 1 && previewed[0]["spec"]["hostname"] == hostname, "{previewed:?}");
        ensure!(place.dry_run(&task).await?.object["spec"]["hostname"] == hostname);
    }

    let edited = render(&ml, &[&t.policy("names", policy_for_ml("edited"))?, &task]).await?;
    let [_webhooks, published, previewed] = &edited[..] else { anyhow::bail!("{edited:?}") };
    ensure!(published.name() == name && published["metadata"]["namespace"] == *ml.namespace, "{published}");
    ensure!(previewed["spec"]["hostname"] == "edited", "{previewed}");

    let unlabelled = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": ml.namespace}});
    let previewed = render(&ml, &[&unlabelled, &task]).await?;
    ensure!(previewed[0]["spec"]["hostname"].is_null(), "{previewed:?}");

    // Only the cluster knows which namespaces this installation leaves out.
    let excluded = t.policy("excluded", policy_for_ml("never").with(json!({"namespaceSelector": null})))?;
    let excluded = excluded.with(json!({"spec": {"namespaces": [EXCLUDED_NAMESPACE]}}));
    let previewed = render(&t.within(EXCLUDED_NAMESPACE), &[&excluded, &task]).await?;
    ensure!(
        previewed.iter().all(|it| it["kind"] != "PodTemplate" && it["spec"]["hostname"].is_null()),
        "{previewed:?}"
    );
    Ok(())
}

pub async fn live_preview_knows_the_excluded_namespaces_before_any_policy_exists(t: &Sandbox) -> Result<()> {
    eventually("every configuration to go", async || {
        ensure!(t.list("MutatingWebhookConfiguration", "").await?.is_empty(), "some are left");
        Ok(())
    })
    .await?;
    let policy =
        t.policy("all", json!({"namespaces": [EXCLUDED_NAMESPACE], "template": {"spec": {"hostname": "never"}}}))?;
    let previewed = render(&t.within(EXCLUDED_NAMESPACE), &[&policy, &pod("task")]).await?;
    ensure!(
        previewed.last().is_some_and(|it| it["kind"] == "Pod" && it["spec"]["hostname"].is_null()),
        "{previewed:?}"
    );
    Ok(())
}
