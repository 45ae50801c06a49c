//! The cluster misbehaves around a healthy operator.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::load::Guard;
use super::replica::{self, Replica, SECRET, secret};
use crate::harness::*;

fn environment(name: &str, poolsize: impl Into<Value>) -> Value {
    let server = json!({"command": ["httpd", "-f", "-p", "8888"], "readinessProbe": {"periodSeconds": 1}});
    let runtime = json!({"image": BUSYBOX, "port": 8888, "container": server});
    let spec = json!({"poolsize": poolsize.into(), "terminationGracePeriod": 1, "runtime": runtime});
    json!({"kind": "Environment", "metadata": {"name": name}, "spec": spec})
}

pub async fn operator_recovers_from_an_api_server_restart(t: &Sandbox) -> Result<()> {
    let guard = Guard::install(t).await?;
    t.apply(environment("steady", 1)).await?;
    t.wait_ready("Environment", "steady").await?;
    let containers = async || {
        let pods = t.pods("podtailor.dev/environment=steady").await?;
        anyhow::Ok(
            pods.iter().map(|pod| pod["status"]["containerStatuses"][0]["containerID"].clone()).collect::<Vec<_>>(),
        )
    };
    let before = containers().await?;

    let restart = async {
        t.restart_api_server().await?;
        guard.expect_an_edit_to_arrive().await?;
        t.delete("Service", "steady-runtime").await?;
        t.wait_exists("Service", "steady-runtime").await?;
        replica::settled(t).await
    };
    guard.under_load(restart).await?.expect_none_slipped_through()?;
    t.wait_ready("Environment", "steady").await?;
    ensure!(before.len() == 1 && containers().await? == before, "the Environment's pod was restarted");
    Ok(())
}

pub async fn owned_objects_are_repaired_under_load_and_then_left_alone(t: &Sandbox) -> Result<()> {
    let guard = Guard::install(t).await?;
    let policy = t.apply_policy("other", dedicated(json!({"selector": {"matchLabels": {"never": "set"}}}))).await?;
    t.apply(environment("idle", 0)).await?;
    t.wait_ready("Environment", "idle").await?;
    let configuration = configuration_of(&policy);
    let owned = [
        ("MutatingWebhookConfiguration", configuration.as_str(), "/webhooks/0/timeoutSeconds", json!(9)),
        ("PodTemplate", &policy, "/template/spec/containers/0/image", json!(BUSYBOX)),
        ("PodTemplate", &policy, "/template/spec/hostname", json!("added")),
        ("Deployment", "idle-runtime", "/spec/template/spec/containers/0/image", json!(OTHER_BUSYBOX)),
        ("Service", "idle-runtime", "/metadata/labels/app.kubernetes.io~1managed-by", json!("someone")),
    ];
    let tamper = async {
        for (kind, name, path, value) in &owned {
            let original = t.get(kind, name).await?;
            t.patch(kind, name, json!([{"op": "add", "path": path, "value": value}])).await?;
            t.wait_for(kind, name, "be repaired", |now| now.pointer(path) == original.pointer(path)).await?;
            t.delete(kind, name).await?;
            t.wait_for(kind, name, "be made again", |now| now["metadata"]["uid"] != original["metadata"]["uid"])
                .await?;
        }
        Ok(())
    };
    guard.under_load(tamper).await?.expect_flawless()?;

    let resources = [("PodDefaults", policy.as_str()), ("Environment", "idle")];
    let versions = async || {
        let mut versions = Vec::new();
        for (kind, name) in owned.iter().map(|(kind, name, ..)| (*kind, *name)).chain(resources) {
            versions.push(t.get(kind, name).await?["metadata"]["resourceVersion"].take());
        }
        anyhow::Ok(versions)
    };
    eventually("everything to come to rest", async || {
        let first = versions().await?;
        consistently("nothing is written", Duration::from_secs(6), async || {
            ensure!(versions().await? == first, "something was");
            Ok(())
        })
        .await
    })
    .await
}

pub async fn cleanup_dry_run_lists_only_podtailors_configurations(t: &Sandbox) -> Result<()> {
    let (guard, foreign) = (Guard::install(t).await?, t.name("foreign"));
    let metadata = json!({"name": foreign, "labels": {"app.kubernetes.io/managed-by": "podtailor"}});
    t.create(json!({"kind": "MutatingWebhookConfiguration", "metadata": metadata})).await?;
    let before = t.get("MutatingWebhookConfiguration", &guard.configuration()).await?;

    let listed = t.podtailor(&["cleanup", "--dry-run"]).await?.success()?;
    ensure!(listed.contains(&format!("/{} deleted (dry run)\n", guard.configuration())), "{listed}");
    ensure!(!listed.contains(&foreign), "{listed}");
    let after = t.get("MutatingWebhookConfiguration", &guard.configuration()).await?;
    ensure!(after["metadata"]["uid"] == before["metadata"]["uid"], "it was deleted");
    Ok(())
}

/// A replica's HTTP answer to a call on this path, about a pod in that namespace.
async fn review(t: &Sandbox, path: &str, namespace: &str) -> Result<String> {
    let body = json!({"request": {"uid": "1", "namespace": namespace, "object": pod("web")}}).to_string();
    let request = format!("POST {path} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let mut connection = Replica::leader(t).await?.connect(&secret(t, SECRET).await?.authority, "http/1.1").await?;
    connection.write_all(request.as_bytes()).await?;
    connection.flush().await?;
    let mut answer = String::new();
    connection.read_to_string(&mut answer).await?;
    Ok(answer)
}

/// Runs `test` while the operator has only these verbs on a resource.
async fn with_rights(t: &Sandbox, resource: &str, verbs: Value, test: impl Future<Output = Result<()>>) -> Result<()> {
    let rules = t.get("ClusterRole", "podtailor").await?["rules"].take();
    let index = rules.items().iter().position(|rule| rule["resources"][0] == resource).context("no such rule")?;
    let grant = async |verbs: &Value| {
        let patch = json!([{"op": "replace", "path": format!("/rules/{index}/verbs"), "value": verbs}]);
        t.patch("ClusterRole", "podtailor", patch).await
    };
    grant(&verbs).await?;
    let outcome = test.await;
    grant(&rules[index]["verbs"]).await?;
    outcome
}

pub async fn replica_that_cannot_tell_which_policies_apply_leaves_it_to_the_failure_policy(t: &Sandbox) -> Result<()> {
    let configuration = t.get("MutatingWebhookConfiguration", &Guard::install(t).await?.configuration()).await?;
    let known_policy = configuration["webhooks"][0]["clientConfig"]["service"]["path"].text();
    for (resource, path, namespace, why) in [
        ("namespaces", known_policy, t.name("unknown"), "cannot get Namespace"),
        ("poddefaults", "/pods/not-cached/1/0123456789", t.namespace.clone(), "cannot get PodDefaults"),
    ] {
        let lost_right = eventually("the operator to lose its right", async || {
            let answer = review(t, path, &namespace).await?;
            ensure!(answer.starts_with("HTTP/1.0 500") && answer.contains(why), "{answer}");
            Ok(())
        });
        with_rights(t, resource, json!(["list", "watch"]), lost_right).await?;
    }
    let metrics = Replica::leader(t).await?.metrics(t).await?;
    let errors =
        metrics.lines().find_map(|line| line.strip_prefix(r#"podtailor_admission_requests_total{result="error"} "#));
    ensure!(errors.is_some_and(|count| count != "0"), "{metrics}");
    Ok(())
}

pub async fn replicas_serve_and_reconcile_without_the_environment_crd_or_the_nodes(t: &Sandbox) -> Result<()> {
    let guard = Guard::install(t).await?;
    let name = "environments.podtailor.dev";
    let serve = async |served: bool| {
        let patch = json!([{"op": "replace", "path": "/spec/versions/0/served", "value": served}]);
        t.patch("CustomResourceDefinition", name, patch).await
    };
    let restart = async {
        t.operator().kubectl(&["rollout", "restart", "deployment/podtailor"]).await?;
        replica::settled(t).await?;
        guard.expect_an_edit_to_arrive().await
    };
    serve(false).await?;
    let outcome =
        with_rights(t, "nodes", json!(["get"]), async { guard.under_load(restart).await?.expect_flawless() }).await;
    serve(true).await?;
    outcome?;
    eventually("the CRD to be served", async || t.apply(environment("late", 0)).await).await?;
    t.wait_ready("Environment", "late").await.map(drop)
}

/// As in the middle of an upgrade, when the new replicas run under the old ClusterRole.
pub async fn replicas_serve_and_no_edit_waits_without_rights_on_config_maps_accounts_and_quotas(
    t: &Sandbox,
) -> Result<()> {
    t.create(pod("old").with(json!({"spec": {"schedulerName": "none"}}))).await?;
    t.create(json!({"kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"LEVEL": "debug"}})).await?;
    let without_rights = async {
        t.operator().kubectl(&["rollout", "restart", "deployment/podtailor"]).await?;
        replica::settled(t).await?;
        let containers = json!([{"name": "default", "env": [{"name": "LEVEL", "value": "info"}]}]);
        let volumes = json!([{"name": "ca", "configMap": {"name": "absent"}}]);
        let spec = json!({"serviceAccountName": "absent", "containers": containers, "volumes": volumes});
        let policy = t.apply_policy("needs", json!({"template": {"spec": spec}})).await?;
        t.wait_condition("PodDefaults", &policy, "DependenciesReady=Unknown", "Unreadable").await?;

        t.create(json!({"kind": "ServiceAccount", "metadata": {"name": "own"}})).await?;
        let main = json!({"name": "main", "image": BUSYBOX, "envFrom": [{"configMapRef": {"name": "settings"}}]});
        let web = pod("web").with(json!({"spec": {"serviceAccountName": "own", "containers": [main]}}));
        let admitted = t.dry_run(web).await?.object;
        ensure!(admitted["spec"]["containers"][0]["env"].named("LEVEL")["value"] == "info", "{admitted}");
        Ok(())
    };
    // A rule must have a verb, and `proxy` means nothing for these kinds.
    let none = || json!(["proxy"]);
    let without_quotas = with_rights(t, "resourcequotas", none(), without_rights);
    with_rights(t, "configmaps", none(), with_rights(t, "serviceaccounts", none(), without_quotas)).await?;
    t.wait_condition("PodDefaults", &t.name("needs"), "DependenciesReady=False", "Missing").await.map(drop)
}

/// As after a rollback, which leaves the status of a later release, and prunes the spec.
pub async fn accepted_spec_with_an_unknown_field_is_not_served(t: &Sandbox) -> Result<()> {
    let guard = Guard::install(t).await?;
    let later = json!({"status": {"acceptedSpec": {"onlyOnTuesdays": true}}});
    t.patch("PodDefaults", &format!("{}/status", guard.policy), later).await?;
    let stalled = t.wait_condition("PodDefaults", &guard.policy, "Stalled", "InvalidSpec").await?;
    ensure!(stalled["message"].text().contains("lost onlyOnTuesdays"), "{stalled}");
    eventually("its pods to be refused", async || guard.label().await.err().context("one was admitted")).await?;
    let kept = t.get("PodDefaults", &guard.policy).await?;
    ensure!(kept["status"]["acceptedSpec"]["onlyOnTuesdays"] == true, "{kept}");
    guard.expect_an_edit_to_arrive().await
}

/// As after a downgrade: the CRDs of another version let in values that this one cannot read.
pub async fn stored_resources_that_do_not_parse_stop_nothing(t: &Sandbox) -> Result<()> {
    let mut undo = Vec::new();
    for (plural, field) in [("poddefaults", "priority"), ("environments", "keeparchive")] {
        let name = format!("{plural}.podtailor.dev");
        let path = format!("/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/{field}");
        let replace = |schema: Option<&Value>| json!([{"op": "replace", "path": path, "value": schema}]);
        undo.push((name.clone(), replace(t.get("CustomResourceDefinition", &name).await?.pointer(&path))));
        let anything = json!({"x-kubernetes-preserve-unknown-fields": true});
        t.patch("CustomResourceDefinition", &name, replace(Some(&anything))).await?;
    }
    let outcome = store_unreadable_resources(t).await;
    for (name, patch) in undo {
        t.patch("CustomResourceDefinition", &name, patch).await?;
    }
    outcome
}

async fn store_unreadable_resources(t: &Sandbox) -> Result<()> {
    let guard = Guard::install(t).await?;
    eventually("the looser schemas to apply", async || {
        t.patch("PodDefaults", &guard.policy, json!({"spec": {"priority": "high"}})).await?;
        t.apply(environment("odd", 0).with(json!({"spec": {"keeparchive": "perhaps"}}))).await
    })
    .await?;
    for (kind, name, value) in [("PodDefaults", guard.policy.as_str(), "high"), ("Environment", "odd", "perhaps")] {
        let stalled = t.wait_condition(kind, name, "Stalled=True", "InvalidSpec").await?;
        ensure!(stalled["message"].text().contains(value), "{stalled}");
    }

    // A replica that starts now meets them in its first list.
    let restart = async {
        t.operator().delete("Pod", &Replica::leader(t).await?.name).await?;
        replica::settled(t).await?;
        t.apply_policy("sound", json!({"selector": {"matchLabels": {"never": "set"}}})).await?;
        t.apply(environment("sound", 0)).await?;
        t.wait_ready("Environment", "sound").await.map(drop)
    };
    guard.under_load(restart).await?.expect_flawless()?;

    t.patch("PodDefaults", &guard.policy, json!({"spec": {"priority": 1}})).await?;
    t.wait_ready("PodDefaults", &guard.policy).await?;
    t.delete("Environment", "odd").await
}
