//! Everything comes back from a backup as Velero makes it: without UIDs, statuses and owner references.

use super::load::Guard;
use super::replica::{self, SECRET};
use crate::harness::*;

const CONFIGURATION: &str = "MutatingWebhookConfiguration";

fn as_backed_up(object: &Value) -> Value {
    let metadata = json!({
        "uid": null, "resourceVersion": null, "generation": null, "ownerReferences": null, "managedFields": null,
    });
    let copy = object.with(json!({"metadata": metadata, "status": null}));
    if object["kind"] == "Service" { copy.with(json!({"spec": {"clusterIP": null, "clusterIPs": null}})) } else { copy }
}

pub async fn restored_objects_are_adopted_and_trust_the_new_certificate(t: &Sandbox) -> Result<()> {
    let guard = Guard::install(t).await?;
    let spec =
        json!({"template": {"spec": {"hostname": "kept"}}, "webhook": {"failurePolicy": "Fail", "timeoutSeconds": 10}});
    let suspended = t.apply_policy("suspended", spec).await?;
    t.patch("PodDefaults", &suspended, json!({"spec": {"suspend": true}})).await?;
    t.wait_condition("PodDefaults", &suspended, "Suspended", "").await?;
    let hand_edit = json!([{"op": "replace", "path": "/webhooks/0/timeoutSeconds", "value": 9}]);
    t.patch(CONFIGURATION, &configuration_of(&suspended), hand_edit).await?;
    let overlay = json!({"podspec": {"hostname": "dropped"}, "metadata": {"annotations": {"dropped": "too"}}});
    let runtime = overlay.with(json!({"image": BUSYBOX, "port": 80}));
    t.apply(json!({"kind": "Environment", "metadata": {"name": "web"}, "spec": {"poolsize": 0, "runtime": runtime}}))
        .await?;
    t.wait_ready("Environment", "web").await?;

    let resources = [("PodDefaults", &*guard.policy), ("PodDefaults", &suspended), ("Environment", "web")];
    let configurations = [guard.configuration(), configuration_of(&suspended)];
    let owned = [
        (CONFIGURATION, &*configurations[0]),
        (CONFIGURATION, &configurations[1]),
        ("PodTemplate", &guard.policy),
        ("PodTemplate", &suspended),
        ("Deployment", "web-runtime"),
        ("Service", "web-runtime"),
    ];
    replica::scale(t, 0).await?;
    let mut backup = Vec::new();
    for (kind, name) in resources.iter().chain(&owned) {
        backup.push(as_backed_up(&t.get(kind, name).await?));
    }
    for (kind, name) in resources.iter().chain(&owned) {
        t.delete(kind, name).await?;
        t.wait_gone(kind, name).await?;
    }
    t.operator().delete("Secret", SECRET).await?;
    t.create(Value::from(backup)).await?;
    replica::scale(t, 2).await?;

    t.wait_ready("PodDefaults", &guard.policy).await?;
    t.wait_ready("Environment", "web").await?;
    for (kind, name) in owned {
        t.wait_for(kind, name, "be adopted", |object| object["metadata"]["ownerReferences"][0]["controller"] == true)
            .await?;
    }
    eventually("pods to get both policies", async || {
        ensure!(guard.label().await? == "0" && t.dry_run(pod("web")).await?.object["spec"]["hostname"] == "kept");
        Ok(())
    })
    .await?;
    assert_eq!(t.get(CONFIGURATION, &configurations[1]).await?["webhooks"][0]["timeoutSeconds"], 9);
    assert_eq!(
        t.list("ReplicaSet", "").await?.iter().filter(|set| set["metadata"]["deletionTimestamp"].is_null()).count(),
        1
    );

    t.patch("Environment", "web", json!({"spec": {"runtime": {"podspec": null, "metadata": null}}})).await?;
    t.wait_ready("Environment", "web").await?;
    let template = t.get("Deployment", "web-runtime").await?["spec"]["template"].take();
    assert!(
        template["spec"]["hostname"].is_null() && template["metadata"]["annotations"]["dropped"].is_null(),
        "{template}"
    );
    Ok(())
}
