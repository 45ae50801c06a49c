//! What shows afterwards of a policy that a pod should not have, or did not get.

use super::*;
use crate::operations::replica::{self, Replica};
use crate::readiness::fixtures::{healthy, script, wait, workload};

pub async fn deleted_policy_leaves_its_pods_outdated_and_explain_shows_what_they_lose(t: &Sandbox) -> Result<()> {
    let trial =
        edition("1").with(json!({"template": {"spec": {"volumes": [{"name": "logs", "hostPath": {"path": "/tmp"}}]}}}));
    let policy = t.apply_policy("trial", trial).await?;
    t.apply(json!([healthy("Deployment", "web"), healthy("StatefulSet", "db")])).await?;
    wait(t, &[], 0).await?;

    let edit = t.file("edit.json", &t.policy("trial", edition("2"))?.to_string())?;
    let under_the_edit =
        t.podtailor(&["explain", "deploy/web", "--live", "-f", &edit, "-o=json"]).await?.json()?["items"][0].take();
    assert_eq!(under_the_edit["outdated"], json!({"pods": 1, "policies": [policy]}));
    assert_eq!(under_the_edit["policies"].named(&policy)["fields"][0]["value"], json!({"name": "EDIT", "value": "2"}));

    t.delete(KIND, &policy).await?;
    assert_eq!(t.podtailor(&["status", "--outdated", "-o=name"]).await?.success()?, "deployment/web\nstatefulset/db\n");
    for pod in t.pods("").await? {
        let explained = t.podtailor(&["explain", &format!("pod/{}", pod.name()), "-o=json"]).await?.json()?;
        let rows = explained["items"][0]["policies"].named(&policy)["fields"].items().iter();
        let rows = Vec::from_iter(rows.map(|row| format!("{} {}", row["fate"].text(), row["path"].text())));
        assert_eq!(rows, ["leftover containers[app].env[EDIT]", "leftover volumes[logs]"], "{explained}");
    }
    Ok(())
}

pub async fn skipped_part_is_one_event_on_the_workload_for_a_revision(t: &Sandbox) -> Result<()> {
    let mount = |path: &str| json!({"template": {"spec": {"containers": [{"name": "default", "volumeMounts": [{"name": "none", "mountPath": path}]}]}}});
    t.apply(
        healthy("Deployment", "web")
            .with(json!({"spec": {"replicas": 0, "template": {"spec": {"schedulerName": "none"}}}})),
    )
    .await?;
    for (round, path) in [(1, "/one"), (2, "/two")] {
        t.apply_policy("mounts", mount(path)).await?;
        t.patch("Deployment", "web", json!({"spec": {"replicas": 4 * round}})).await?;
        t.wait_for("Deployment", "web", "have its pods", |it| it["status"]["replicas"] == 4 * round).await?;
        let events = eventually("the event", async || {
            let events = events_of(t, "web", "PolicySkipped").await?;
            ensure!(events.iter().any(|event| event["message"].text().contains(path)), "{events:?}");
            Ok(events)
        })
        .await?;
        assert_eq!(events.len(), round);
    }
    Ok(())
}

pub async fn job_that_ran_during_an_outage_is_counted_as_missed_once(t: &Sandbox) -> Result<()> {
    t.apply(healthy("Deployment", "early")).await?;
    wait(t, &[], 0).await?;
    let policy = t.apply_policy("fleet", edition("1")).await?;
    replica::scale(t, 0).await?;
    t.apply(json!([workload("Job", "import", json!({}), script("true")), healthy("Deployment", "late")])).await?;
    wait(t, &["job/import", "deploy/late"], 0).await?;
    let outdated = t.podtailor(&["status", "--outdated", "-o=json"]).await?.json()?["items"].take();
    assert_eq!(
        ["early", "late"].map(|name| outdated.named(name)["outdated"]["missed"].clone()),
        [Value::Null, json!([policy])]
    );

    let series = |count: u32| format!("podtailor_policy_missed_total{{policy=\"{policy}\"}} {count}\n");
    for count in [2, 0] {
        replica::scale(t, 1).await?;
        let leader = Replica::leader(t).await?;
        // Until the Service leads to the new replica, this pod would be missed too.
        eventually("the webhook to answer", async || {
            let annotations = t.dry_run(pod("probe")).await?.object["metadata"]["annotations"].take();
            annotations.get("podtailor.dev/applied").map(drop).context("it has no record")
        })
        .await?;
        t.apply(pod(&format!("counted-{count}"))).await?;
        let is_counted =
            |it: &Value| it["status"]["lastMissedTime"].is_string() && it["status"]["pods"]["current"] == 2 - count / 2;
        t.wait_for(KIND, &policy, "count the pods", is_counted).await?;
        ensure!(leader.metrics(t).await?.contains(&series(count)), "it is not {count}");
        replica::scale(t, 0).await?;
    }
    for (workload, count) in [("import", 1), ("late", 1), ("early", 0)] {
        assert_eq!(events_of(t, workload, "PolicyMissed").await?.len(), count, "{workload}");
    }
    Ok(())
}
