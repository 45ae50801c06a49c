//! How `podtailor wait` and `podtailor status` choose, end and recover.

use std::time::Duration;

use super::fixtures::*;
use crate::harness::*;

pub async fn fail_fast_passes_a_slow_but_healthy_start(t: &Sandbox) -> Result<()> {
    t.apply(workload("Deployment", "slow", json!({}), gated_probe())).await?;
    let mut waiter = Waiter::start(t, &["deploy/slow", "--fail-fast=2s"])?;
    waiter.sees(&["(ProbeFailed)"]).await?;
    waiter.goes_on_for(Duration::from_secs(4)).await?;
    release(t, "slow").await?;
    waiter.exits_with(0).await.map(drop)
}

/// The missed deadline stays in the status for a moment, and with `Recreate` for as long as the bad pod stops.
pub async fn fail_fast_passes_a_rollback(t: &Sandbox) -> Result<()> {
    let strategies = [("rolling", "RollingUpdate"), ("recreate", "Recreate")];
    let revision = |image: &str, deadline: u32| {
        json!(strategies.map(|(name, strategy)| {
            let spec = json!({"strategy": {"type": strategy}, "progressDeadlineSeconds": deadline});
            workload("Deployment", name, json!({}), json!({"image": image})).with(json!({"spec": spec}))
        }))
    };
    t.apply(revision(BUSYBOX, 600)).await?;
    wait(t, &[], 0).await?;

    t.apply(revision(MISSING_IMAGE, 600)).await?;
    let mut waiter = Waiter::start(t, &[])?;
    for (name, _) in strategies {
        waiter.sees(&[&format!("deployment/{name}: Progressing (ImagePullFailed)")]).await?;
    }
    t.apply(revision(MISSING_IMAGE, 1)).await?;
    for (name, _) in strategies {
        let failed = wait(t, &[&format!("deploy/{name}")], 1).await?;
        let says_why = ["(ProgressDeadlineExceeded)", MISSING_IMAGE].iter().all(|part| failed.stderr.contains(part));
        ensure!(says_why, "{failed}");
    }

    t.apply(revision(BUSYBOX, 600)).await?;
    wait(t, &["--fail-fast"], 0).await.map(drop)
}

pub async fn fail_fast_passes_a_fix_over_a_broken_revision(t: &Sandbox) -> Result<()> {
    // A request above the default limit is valid in a template, and invalid in the pod.
    let limits = json!([{"type": "Container", "default": {"memory": "64Mi"}}]);
    t.apply(json!({"kind": "LimitRange", "metadata": {"name": "small"}, "spec": {"limits": limits}})).await?;
    let greedy = json!({"resources": {"requests": {"memory": "128Mi"}}});
    let broken = [
        ("Deployment", "web", greedy.clone(), "(InvalidPod)"),
        ("StatefulSet", "db", greedy, "(InvalidPod)"),
        ("DaemonSet", "logs", json!({"image": "local/Busybox:1"}), "(InvalidImageName)"),
    ];
    for (kind, name, container, reason) in &broken {
        t.apply(workload(kind, name, json!({}), container.clone())).await?;
        let failed = wait(t, &[&format!("{kind}/{name}")], 1).await?;
        ensure!(failed.stderr.contains(reason), "{failed}");
    }
    for (kind, name, ..) in broken {
        t.apply(healthy(kind, name)).await?;
    }
    wait(t, &["--fail-fast"], 0).await.map(drop)
}

pub async fn lasting_cause_ends_the_wait_and_is_printed(t: &Sandbox) -> Result<()> {
    t.apply(workload("Deployment", "picky", json!({"nodeSelector": {"disk": "gold"}}), json!({}))).await?;
    let failed = wait(t, &["deploy/picky", "--fail-fast=1s"], 1).await?;
    ensure!(failed.stderr.contains("gave up after 1s") && failed.stderr.contains("(Unschedulable)"), "{failed}");

    let late = t.podtailor(&["wait", "deploy/picky", "--timeout=1s"]).await?;
    ensure!(late.code == 3 && late.stdout.lines().count() == 1, "{late}");
    ensure!(late.stderr.contains("timed out after 1s: deployment/picky: Progressing (Unschedulable)"), "{late}");
    Ok(())
}

pub async fn stable_is_not_met_by_a_container_that_keeps_crashing(t: &Sandbox) -> Result<()> {
    t.apply(workload("Deployment", "worker", json!({}), gated_exit(3))).await?;
    wait(t, &["deploy/worker", "--stable=1s"], 0).await?;

    let waiter = Waiter::start(t, &["deploy/worker", "--stable=1m", "--fail-fast=1s"])?;
    release(t, "worker").await?;
    let failed = waiter.exits_with(1).await?;
    ensure!(failed.stderr.contains("(CrashLoop)") && failed.stderr.contains("exit code 3"), "{failed}");
    Ok(())
}

/// The `--kubeconfig` flag for a user who may list and watch the Deployment `web`, and nothing else.
async fn limited_user(t: &Sandbox) -> Result<String> {
    let role = json!([{"apiGroups": ["apps"], "resources": ["deployments"], "resourceNames": ["web"], "verbs": ["list", "watch"]}]);
    let named = |kind| json!({"kind": kind, "metadata": {"name": "pipeline"}});
    let binding = json!({
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "pipeline"},
        "subjects": [{"kind": "ServiceAccount", "name": "pipeline", "namespace": t.namespace}],
    });
    t.apply(json!([
        named("ServiceAccount"),
        named("Role").with(json!({"rules": role})),
        named("RoleBinding").with(binding)
    ]))
    .await?;
    let server = t.run("kubectl", &["config", "view", "--minify", "--flatten", "-o", "json"]).await?.json()?;
    let user = json!({"token": t.kubectl(&["create", "token", "pipeline"]).await?.trim()});
    let config = server.with(json!({"users": [{"name": server["contexts"][0]["context"]["user"], "user": user}]}));
    let flag = format!("--kubeconfig={}", t.file("pipeline.json", &config.to_string())?);
    eventually("the role to take effect", async || {
        let output = t.podtailor(&["status", "deploy/web", &flag]).await?;
        ensure!(output.code == 3, "{output}");
        Ok(())
    })
    .await?;
    Ok(flag)
}

pub async fn without_the_right_to_read_pods_it_still_gives_the_state(t: &Sandbox) -> Result<()> {
    let limited = limited_user(t).await?;
    let mut waiter = Waiter::start(t, &["deploy/web", &limited])?;
    waiter.sees(&["(NotFound)"]).await?;
    t.apply(healthy("Deployment", "web")).await?;
    let output = waiter.exits_with(0).await?;
    ensure!(output.stderr.contains("cannot see pods") && output.stderr.contains("cannot see events"), "{output}");

    let refused = wait(t, &["sts/db", &limited], 2).await?;
    ensure!(refused.stderr.contains("cannot list statefulsets") && refused.stdout.is_empty(), "{refused}");
    // An empty list would say that no pod is outdated.
    let blind = t.podtailor(&["status", "deploy/web", "--outdated", &limited]).await?;
    ensure!(blind.code == 2 && blind.stderr.contains("cannot list"), "{blind}");
    Ok(())
}

pub async fn objects_are_chosen_by_name_file_label_or_namespace(t: &Sandbox) -> Result<()> {
    assert_eq!(t.podtailor(&["status"]).await?.code, 2);
    let idle = healthy("Deployment", "idle").with(json!({"spec": {"replicas": 0}}));
    let held = healthy("Job", "held").with(json!({"spec": {"suspend": true}, "metadata": {"labels": {"of": t.id()}}}));
    t.apply(json!([idle, held])).await?;
    let file = t.file("app.json", &format!("{idle}{}", pod("passed-over")))?;
    let output = wait(t, &["-f", &file, "--all-kinds=false", "-o", "name"], 0).await?;
    ensure!(output.stdout == "deployment/idle" && output.stderr.contains("1 Pod"), "{output}");

    let everywhere = format!("of={}", t.id());
    for (arguments, code, names) in [
        (vec![], 3, "deployment/idle\njob/held\n"),
        (vec!["-l", "app notin (held)"], 0, "deployment/idle\n"),
        (vec!["deploy/idle", "deploy/absent"], 3, "deployment/absent\ndeployment/idle\n"),
        (vec!["-A", "-l", &everywhere], 3, "job/held\n"),
    ] {
        let output = t.podtailor(&[&["status", "-o", "name"], &arguments[..]].concat()).await?;
        ensure!(output.code == code && output.stdout == names, "{arguments:?}: {output}");
    }
    assert_eq!(verdict(t, "job/held").await?["reason"], "Suspended");
    Ok(())
}

pub async fn terminal_gets_a_live_table_in_colour_unless_told_otherwise(t: &Sandbox) -> Result<()> {
    const YELLOW: &str = "\x1b[33m";
    /// Back over the header, the row and the footer.
    const REDRAW: &str = "\r\x1b[3A";
    let mut waiters = Vec::new();
    for variables in ["TERM=xterm NO_COLOR=", "TERM=xterm NO_COLOR=1", "TERM=dumb NO_COLOR="] {
        let mut waiter = Waiter::in_terminal(t, variables, "deploy/web")?;
        waiter.sees(&["NotFound", "it does not exist"]).await?;
        waiters.push(waiter.exits_with(0));
    }
    t.apply(healthy("Deployment", "web").with(json!({"spec": {"replicas": 0}}))).await?;
    let outputs = futures::future::try_join_all(waiters).await?;
    let [coloured, plain, dumb] = [0, 1, 2].map(|index| &outputs[index].stdout);
    ensure!(coloured.contains(REDRAW) && coloured.contains(&format!("{YELLOW}Progressing")), "{coloured:?}");
    ensure!(plain.contains(REDRAW) && plain.contains("0/1 ready") && !plain.contains(YELLOW), "{plain:?}");
    ensure!(dumb.starts_with("deployment/web: Progressing (NotFound)") && !dumb.contains('\x1b'), "{dumb:?}");
    Ok(())
}

/// Not as an administrator, whom a starting API server never refuses.
pub async fn wait_outlives_a_restart_of_the_api_server(t: &Sandbox) -> Result<()> {
    let mut waiter = Waiter::start(t, &["deploy/web", &limited_user(t).await?])?;
    waiter.sees(&["(NotFound)"]).await?;
    t.restart_api_server().await?;
    let idle = healthy("Deployment", "web").with(json!({"spec": {"replicas": 0}}));
    eventually("the API server to take a write", async || t.apply(&idle).await).await?;
    let output = waiter.exits_with(0).await?;
    ensure!(output.stderr.contains("trying again") && output.stderr.contains("the connection is back"), "{output}");
    Ok(())
}
