//! `--for`, the forms that name objects, and the rights that they take.

use super::fixtures::*;
use crate::harness::*;

async fn both(t: &Sandbox, arguments: &[&str]) -> Result<(Output, Output)> {
    let arguments = [&["wait", "--timeout=2s"], arguments].concat();
    tokio::try_join!(t.podtailor(&arguments), t.run("kubectl", &arguments))
}

pub async fn every_form_of_for_gives_kubectls_answer(t: &Sandbox) -> Result<()> {
    define(t, "Database").await?;
    let conditions =
        json!([{"type": "Ready", "status": "True", "reason": "Up"}, {"type": "Synced", "status": "False"}]);
    let status = json!({"conditions": conditions, "phase": "Running", "members": 3, "tls": true, "hosts": ["a", "b"]});
    t.apply(database("orders", status).with(json!({"metadata": {"labels": {"example.com/tier": "gold"}}}))).await?;
    let holding = [
        "create",
        "condition=Ready",
        "condition=ready=true",
        "condition=Synced=False",
        "jsonpath={.status.phase}=Running",
        "jsonpath=.status.phase=Running",
        "jsonpath={.status.phase}",
        "jsonpath={.status.members}=3",
        "jsonpath={.status.tls}=true",
        "jsonpath={.status.hosts}",
        "jsonpath={.status.hosts[1]}=b",
        "jsonpath={.status.hosts[-1]}=b",
        r#"jsonpath={.status.conditions[?(@.type=="Ready")].reason}=Up"#,
        r"jsonpath={.metadata.labels.example\.com/tier}=gold",
    ];
    let failing = [
        "delete",
        "condition=Synced",
        "condition=Absent",
        "jsonpath={.status.phase}=running",
        "jsonpath={.status.absent}",
        "jsonpath={.status.hosts}=a",
        "jsonpath={.status.hosts[*]}=a",
    ];
    let absent = [("delete", true), ("create", false), ("condition=Ready", false)]
        .map(|(rule, holds)| ("database/absent", rule, holds));
    let rows = holding.map(|rule| (rule, true)).into_iter().chain(failing.map(|rule| (rule, false)));
    for (target, rule, holds) in rows.map(|(rule, holds)| ("database/orders", rule, holds)).chain(absent) {
        // The kubectl of 1.30 lacks it.
        let is_comparable = rule != "create" || t.server_minor_version().await? > 30;
        eventually(&format!("both to agree on {rule}"), async || {
            let (ours, theirs) = both(t, &[target, &format!("--for={rule}")]).await?;
            ensure!(
                ours.code == if holds { 0 } else { 3 } && (!is_comparable || (theirs.code == 0) == holds),
                "{ours}\nkubectl: {theirs}"
            );
            Ok(())
        })
        .await?;
    }
    Ok(())
}

pub async fn unlike_kubectl_for_ignores_a_stale_status_and_ends_at_a_failure(t: &Sandbox) -> Result<()> {
    define(t, "Database").await?;
    t.apply(database("orders", json!({"observedGeneration": 1, "phase": "Running"}))).await?;
    t.patch("Database", "orders", json!({"spec": {"version": 2}})).await?;
    let running = ["database/orders", "--for=jsonpath={.status.phase}=Running"];
    t.kubectl(&[&["wait"], &running[..]].concat()).await?;
    let mut waiter = Waiter::start(t, &running)?;
    waiter.sees(&["earlier spec"]).await?;
    t.patch(
        "Database",
        "orders",
        json!({"status": {"observedGeneration": 3, "phase": "Failed", "message": "no disk"}}),
    )
    .await?;
    waiter.sees(&["it is \"Failed\"", "no disk"]).await?;
    waiter.exits_with(1).await?;

    let mut waiter = Waiter::start(t, &["databases.e2e.example.com", "--all", "--for=delete"])?;
    waiter.sees(&["it still exists"]).await?;
    t.delete("Database", "orders").await?;
    waiter.exits_with(0).await.map(drop)
}

pub async fn rights_for_the_given_kinds_are_enough_and_a_secrets_data_is_not_read(t: &Sandbox) -> Result<()> {
    define(t, "Database").await?;
    t.apply(database("orders", json!({"phase": "Ready"}))).await?;
    t.apply(json!({"kind": "Secret", "metadata": {"name": "keys"}, "stringData": {"token": "hunter2"}})).await?;
    let rule = json!({"apiGroups": ["", "e2e.example.com"], "resources": ["secrets", "databases"], "verbs": ["list", "watch"]});
    t.create(json!({"kind": "Role", "metadata": {"name": "gate"}, "rules": [rule]})).await?;
    t.user_with("Role", "gate", "Database").await?;
    let user = format!("--as={}", t.name("gate"));
    wait(t, &[&user, "database/orders", "secret/keys"], 0).await?;
    ensure!(wait(t, &[&user, "svc/web"], 2).await?.stderr.contains("cannot list services"));

    let peek = t.podtailor(&["status", "secret/keys", "--for=jsonpath={.data.token}=guess"]).await?;
    ensure!(peek.code == 2 && peek.stderr.contains("Secret") && !peek.to_string().contains("aHVudGVy"), "{peek}");

    let missing = verdict(t, "database/absent").await?;
    ensure!(missing["reason"] == "NotFound" && missing["message"].text().contains(&t.namespace), "{missing}");
    ensure!(wait(t, &["databse/orders"], 2).await?.stderr.contains("did you mean databases.e2e.example.com?"));
    Ok(())
}

pub async fn ready_column_keeps_an_object_without_a_status_waiting(t: &Sandbox) -> Result<()> {
    let column =
        json!({"name": "Ready", "type": "string", "jsonPath": r#".status.conditions[?(@.type=="Ready")].status"#});
    define_with(t, "Site", json!({"additionalPrinterColumns": [column]})).await?;
    define(t, "Database").await?;
    let site = json!({"apiVersion": "e2e.example.com/v1", "kind": "Site", "metadata": {"name": "hello"}});
    t.apply(site.clone()).await?;
    t.apply(database("orders", json!({}))).await?;
    let dependency = json!({"apiVersion": "e2e.example.com/v1", "kind": "Site", "name": "hello"});
    t.apply(empty_environment("app", json!([dependency]))).await?;
    let mut waiter = Waiter::start(t, &["site/hello"])?;
    waiter.sees(&["Progressing (NoStatus)", "its definition prints"]).await?;

    // The Database is younger and has no such column, so the wait for it ends once the Site's first minute is over too.
    wait(t, &["database/orders"], 2).await?;
    assert_eq!(verdict(t, "site/hello").await?["state"], "Progressing");

    // Whoever may see only this object, and not its definition, gets the same answer.
    let rule = json!({"apiGroups": ["e2e.example.com"], "resources": ["sites"], "verbs": ["list", "watch"]});
    let named = rule.with(json!({"resourceNames": ["hello"]}));
    t.create(json!({"kind": "Role", "metadata": {"name": "gate"}, "rules": [named]})).await?;
    t.apply(json!({"kind": "RoleBinding", "metadata": {"name": "gate"}, "roleRef": {"kind": "Role", "name": "gate"}, "subjects": [{"kind": "User", "name": t.name("gate")}]})).await?;
    eventually("the role to show the column", async || {
        let seen = t.podtailor(&["status", &format!("--as={}", t.name("gate")), "site/hello"]).await?;
        ensure!(seen.code == 3 && seen.stdout.contains("its definition prints"), "{seen}");
        Ok(())
    })
    .await?;
    t.wait_condition("Environment", "app", "DependenciesReady=False", "NoStatus").await?;
    let environment = verdict(t, "penv/app").await?;
    ensure!(environment["message"].text().contains("its definition prints"), "{environment}");

    t.apply(site.with(json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}}))).await?;
    waiter.exits_with(0).await?;
    t.wait_ready("Environment", "app").await.map(drop)
}

pub async fn built_in_kind_without_a_rule_is_judged_by_its_status(t: &Sandbox) -> Result<()> {
    let name = t.name("dangling");
    let subject = json!({"kind": "User", "user": {"name": name}});
    let rule =
        json!({"subjects": [subject], "nonResourceRules": [{"verbs": ["get"], "nonResourceURLs": ["/healthz"]}]});
    let schema = json!({
        "apiVersion": "flowcontrol.apiserver.k8s.io/v1",
        "kind": "FlowSchema",
        "metadata": {"name": name},
        "spec": {"priorityLevelConfiguration": {"name": "absent"}, "rules": [rule]},
    });
    let (file, target) = (t.file("schema.json", &schema.to_string())?, format!("flowschema/{name}"));
    t.kubectl(&["apply", "-f", &file]).await?;
    let judged = eventually("the API server to miss the priority level", async || {
        let verdict = verdict(t, &target).await?;
        ensure!(verdict["state"] == "Progressing" && verdict["message"].text().contains("absent"), "{verdict}");
        Ok(())
    })
    .await;
    t.kubectl(&["delete", "-f", &file]).await?;
    judged?;
    wait(t, &["flowschema/catch-all"], 0).await.map(drop)
}

pub async fn cron_job_whose_failed_job_is_gone_waits_until_it_is_edited(t: &Sandbox) -> Result<()> {
    let job = workload("Job", "report", json!({}), script("exit 3"));
    let spec = json!({"schedule": "* * * * *", "failedJobsHistoryLimit": 0, "jobTemplate": {"spec": job["spec"]}});
    t.apply(json!({"kind": "CronJob", "metadata": {"name": "report"}, "spec": spec})).await?;
    eventually("a run to fail and go", async || {
        let verdict = verdict(t, "cronjob/report").await?;
        ensure!(verdict["state"] == "Progressing" && verdict["reason"] == "LastRunFailed", "{verdict}");
        Ok(())
    })
    .await?;
    let mended = workload("Job", "report", json!({}), script("true"));
    t.patch("CronJob", "report", json!({"spec": {"jobTemplate": {"spec": mended["spec"]}}})).await?;
    wait(t, &["cronjob/report"], 0).await.map(drop)
}

fn idle() -> Value {
    healthy("Deployment", "idle").with(json!({"spec": {"replicas": 0}}))
}

pub async fn file_is_not_ready_while_its_claim_is_unbound_and_fails_once_it_is_lost(t: &Sandbox) -> Result<()> {
    let (volume, data) = (t.name("data"), claim("data", json!({"storageClassName": ""})));
    t.apply(json!([idle(), data])).await?;
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "absent"}});
    let file = t.file("app.json", &format!("{}{data}{node}", idle()))?;
    let only_workloads = async || wait(t, &["-f", &file, "--all-kinds=false"], 0).await;
    only_workloads().await?;

    let mut waiter = Waiter::start(t, &["-f", &file])?;
    waiter.sees(&["persistentvolumeclaim/data: Progressing"]).await?;
    t.apply(volume_for(t, "data")).await?;
    waiter.exits_with(0).await?;

    // A bound volume is protected, so its finalizer must go too.
    t.kubectl(&["delete", "pv", &volume, "--wait=false"]).await?;
    t.patch("PersistentVolume", &volume, json!({"metadata": {"finalizers": null}})).await?;
    t.wait_for("PersistentVolumeClaim", "data", "be lost", |claim| claim["status"]["phase"] == "Lost").await?;
    let lost = wait(t, &["-f", &file], 1).await?;
    ensure!(lost.stderr.contains("persistentvolumeclaim/data: Failed (Lost)"), "{lost}");
    assert_eq!(t.podtailor(&["status", "-f", &file]).await?.code, 1);
    t.podtailor(&["status", "--outdated", "-f", &file]).await?.success()?;
    only_workloads().await.map(drop)
}

pub async fn file_may_hold_a_secret_that_cannot_be_read_but_no_such_claim(t: &Sandbox) -> Result<()> {
    let rule = json!({"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["list", "watch"]});
    t.apply(json!([idle(), {"kind": "Role", "metadata": {"name": "gate"}, "rules": [rule]}])).await?;
    t.user_with("Role", "gate", "Deployment").await?;
    let user = format!("--as={}", t.name("gate"));
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "keys"}});
    let file = t.file("secret.json", &format!("{}{secret}", idle()))?;
    let passed = wait(t, &[&user, "-f", &file], 0).await?;
    ensure!(passed.stderr.contains("not judged: secret/keys: Unknown (Forbidden)"), "{passed}");
    // Whoever asks about the Secret itself must not be told that all is well.
    wait(t, &[&user, "-f", &file, "--for=delete"], 2).await?;
    wait(t, &[&user, "secret/keys"], 2).await?;

    let file = t.file("claim.json", &format!("{}{}", idle(), claim("data", json!({}))))?;
    let refused = wait(t, &[&user, "-f", &file], 2).await?;
    ensure!(refused.stderr.contains("cannot list persistentvolumeclaims"), "{refused}");
    ensure!(refused.stderr.contains("--all-kinds=false"), "{refused}");
    wait(t, &[&user, "-f", &file, "--all-kinds=false"], 0).await.map(drop)
}

pub async fn file_may_hold_a_kind_that_it_defines_itself(t: &Sandbox) -> Result<()> {
    let group = format!("{}.example.com", t.name("late"));
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": "Index", "plural": "indices"}, "versions": [version]});
    let definition = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("indices.{group}")}, "spec": spec});
    let index = json!({"apiVersion": format!("{group}/v1"), "kind": "Index", "metadata": {"name": "books"}});
    let alone = t.file("index.json", &index.to_string())?;
    let refused = wait(t, &["-f", &alone], 2).await?;
    ensure!(refused.stderr.contains("the cluster has no such kind"), "{refused}");

    let mut waiter = Waiter::start(t, &["-f", &t.file("both.json", &format!("{definition}{index}"))?])?;
    waiter.sees(&["/books", "(NotFound)"]).await?;
    t.apply(definition).await?;
    eventually("the kind to be served", async || t.kubectl(&["apply", "-f", &alone]).await).await?;
    waiter.exits_with(0).await.map(drop)
}

pub async fn job_that_went_just_before_the_wait_keeps_its_outcome(t: &Sandbox) -> Result<()> {
    for (name, command, code) in [("done", "true", 0), ("lost", "exit 3", 1)] {
        t.apply(
            workload("Job", name, json!({}), script(command)).with(json!({"spec": {"ttlSecondsAfterFinished": 0}})),
        )
        .await?;
        t.wait_gone("Job", name).await?;
        wait(t, &[&format!("job/{name}")], code).await?;
    }
    Ok(())
}
