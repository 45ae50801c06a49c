//! `spec.rollout`, with real containers.

use super::*;
use crate::operations::replica::Replica;
use crate::readiness::fixtures::{MISSING_IMAGE, Waiter, healthy, workload};

pub fn paced(spec: Value, most: u32) -> Value {
    spec.with(json!({"rollout": {"restart": {"maxConcurrent": most, "patienceSeconds": 15, "soakSeconds": 2}}}))
}

pub fn with_bad_sidecar(spec: Value) -> Value {
    spec.with(json!({"template": {"spec": {"initContainers": [{"name": "ship", "image": MISSING_IMAGE, "restartPolicy": "Always"}]}}}))
}

pub async fn run(t: &Sandbox, workloads: &[Value]) -> Result<()> {
    t.apply(json!(workloads)).await?;
    for workload in workloads {
        t.wait_ready(workload["kind"].text(), workload.name()).await?;
    }
    Ok(())
}

/// How often each Deployment's template has changed, by name.
pub async fn restarts(t: &Sandbox) -> Result<Vec<i64>> {
    let revision =
        |it: &Value| it["metadata"]["annotations"]["deployment.kubernetes.io/revision"].text().parse::<i64>();
    t.list("Deployment", "").await?.iter().map(|it| Ok(revision(it)? - 1)).collect()
}

pub async fn editions(t: &Sandbox) -> Result<Vec<String>> {
    Ok(t.pods("").await?.iter().map(|pod| edition_of(pod).to_owned()).collect())
}

pub async fn healed(t: &Sandbox, policy: &str) -> Result<Value> {
    let is_healed = |it: &Value| {
        let restarts = it["status"]["rollout"]["restarts"].items();
        it.condition("Stalled")["reason"] == "RolloutHalted"
            && restarts.iter().all(|restart| restart["step"] == "Restored")
    };
    t.wait_for(KIND, policy, "heal", is_healed).await
}

pub async fn good_edit_reaches_ten_workloads_at_its_pace(t: &Sandbox) -> Result<()> {
    const MOST: usize = 4;
    let policy = t.apply_policy("fleet", edition("1")).await?;
    let exempt = json!({"metadata": {"annotations": {"podtailor.dev/restart": "false"}}});
    let mut workloads = Vec::from_iter((0..9).map(|number| healthy("Deployment", &format!("app{number}"))));
    workloads.extend([healthy("DaemonSet", "agent"), healthy("Deployment", "exempt").with(exempt)]);
    workloads.push(workload("Deployment", "own", json!({}), json!({"env": [{"name": "EDIT", "value": "own"}]})));
    run(t, &workloads).await?;

    t.apply(t.policy("fleet", paced(edition("2"), MOST as u32))?).await?;
    let (waiter, mut most_seen) = (Waiter::start(t, &[&format!("pdef/{policy}")])?, 0);
    let watch = async {
        loop {
            let all = [t.list("Deployment", "").await?, t.list("DaemonSet", "").await?].concat();
            let is_rolling = |it: &&Value| {
                it["status"]["observedGeneration"] != it["metadata"]["generation"]
                    || it["status"]["replicas"] == 2
                    || it["status"]["numberUnavailable"] == 1
            };
            most_seen = most_seen.max(all.iter().filter(is_rolling).count());
            let template = t.get("PodTemplate", &policy).await?;
            let is_settled = t.get(KIND, &policy).await?["status"]["rollout"]["ending"] == "Done";
            ensure!(
                is_settled || edition_of(&template["template"]) == "1",
                "the PodTemplate is ahead of the settled spec"
            );
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        }
    };
    tokio::select! { outcome = waiter.exits_with(0) => outcome?, outcome = watch => return outcome };
    ensure!((1..=MOST).contains(&most_seen), "{most_seen} were restarting at once");
    assert_eq!(editions(t).await?, [&["2"; 10][..], &["1", "own"]].concat());
    assert_eq!(restarts(t).await?, [&[1; 9][..], &[0, 0]].concat());
    let status = t.get(KIND, &policy).await?["status"].take();
    assert_eq!(["updated", "pending", "left"].map(|count| status["rollout"][count].clone()), [10, 0, 2]);
    let passed_over =
        |name, reason| json!({"workload": format!("Deployment {}/{name}", t.namespace), "reason": reason});
    assert_eq!(
        status["rollout"]["passedOver"],
        json!([passed_over("exempt", "Exempt"), passed_over("own", "Unchanged")])
    );
    assert_eq!(status["rollout"]["settledRevision"], status["revision"]);
    assert_eq!(edition_of(&t.get("PodTemplate", &policy).await?["template"]), "2");
    Ok(())
}

pub async fn audit_changes_no_pod_and_a_share_only_its_own(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("fleet", edition("1")).await?;
    run(t, &[healthy("Deployment", "web")]).await?;
    let names = Vec::from_iter((0..30).map(|number| format!("task{number}")));
    let stage = async |percent: u32| {
        t.apply_policy("fleet", paced(edition("2"), 1).with(json!({"rollout": {"percent": percent}}))).await?;
        let mut given = Vec::new();
        for name in &names {
            given.push(edition_of(&t.dry_run(pod(name)).await?.object).to_owned());
        }
        anyhow::Ok(given)
    };
    assert_eq!(stage(0).await?, ["1"; 30]);
    t.wait_for(KIND, &policy, "count what would change", |it| it["status"]["rollout"]["pending"] == 1).await?;
    assert_eq!((editions(t).await?, restarts(t).await?), (vec!["1".to_owned()], vec![0]));

    let given = stage(50).await?;
    ensure!(given.contains(&"1".to_owned()) && given.contains(&"2".to_owned()), "{given:?}");
    let file = t.file(
        "pods.json",
        &json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter(names.iter().map(|it| pod(it)))})
            .to_string(),
    )?;
    let rendered = t.podtailor(&["render", "--live", "-f", &file, "-o=json"]).await?.json()?;
    assert_eq!(Vec::from_iter(rendered["items"].items().iter().map(edition_of)), given);
    Ok(())
}

pub async fn bad_sidecar_halts_and_every_workload_heals(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("fleet", edition("1")).await?;
    let environment = json!({"kind": "Environment", "metadata": {"name": "app"}, "spec": {"poolsize": 1, "runtime": {"image": BUSYBOX}}});
    run(t, &[environment, healthy("Deployment", "web"), healthy("StatefulSet", "db"), healthy("DaemonSet", "spared")])
        .await?;

    t.apply(t.policy("fleet", paced(with_bad_sidecar(edition("2")), 3))?).await?;
    let halted = Waiter::start(t, &[&format!("pdef/{policy}")])?.exits_with(1).await?;
    let origin = format!("ship (added by the policy {policy})");
    ensure!(
        ["RolloutHalted", "ImagePullFailed", &origin].iter().all(|words| halted.stderr.contains(words)),
        "{halted}"
    );
    let status = healed(t, &policy).await?["status"].take();
    assert_eq!(status["rollout"]["restarts"].items().len(), 1, "only the canary is restarted");
    Waiter::start(t, &[])?.exits_with(0).await?;
    assert_eq!(editions(t).await?, ["1"; 4]);
    assert_eq!(edition_of(&t.dry_run(pod("new")).await?.object), "1");
    assert_eq!(t.get("DaemonSet", "spared").await?["metadata"]["generation"], 1);
    assert_eq!(events_of(&t.within("default"), &policy, "RolloutHalted").await?.len(), 1);
    ensure!(events_of(t, "app", "DriftRepaired").await?.is_empty(), "the Environment fought the mark");

    t.patch(KIND, &policy, json!({"metadata": {"annotations": {"podtailor.dev/retry": "1"}}})).await?;
    t.wait_condition(KIND, &policy, "Reconciling", "RollingOut").await?;
    t.wait_for(KIND, &policy, "break again", |it| it["status"]["rollout"]["restarts"][0]["causeSince"].is_string())
        .await?;
    t.apply_policy("fleet", paced(edition("3"), 4)).await?;
    assert_eq!(editions(t).await?, ["3"; 4]);
    Ok(())
}

/// The scope is no part of the revision, so the stuck pod has the settled one.
pub async fn wider_scope_that_breaks_a_stateful_set_heals(t: &Sandbox) -> Result<()> {
    let narrow = with_bad_sidecar(edition("1")).with(json!({"selector": {"matchLabels": {"app": "none"}}}));
    let policy = t.apply_policy("fleet", narrow).await?;
    run(t, &[healthy("StatefulSet", "db")]).await?;
    t.apply(t.policy("fleet", paced(with_bad_sidecar(edition("1")), 1))?).await?;
    healed(t, &policy).await?;
    Waiter::start(t, &["sts/db"])?.exits_with(0).await.map(drop)
}

pub async fn killed_leader_restarts_nothing_twice_and_loses_no_halt(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("fleet", edition("1")).await?;
    run(t, &[healthy("Deployment", "a"), healthy("Deployment", "b")]).await?;
    t.apply(t.policy("fleet", paced(edition("2"), 1))?).await?;
    t.wait_for(KIND, &policy, "record a restart", |it| it["status"]["rollout"]["restarts"].is_array()).await?;
    Replica::leader(t).await?.kill(t).await?;
    t.wait_ready(KIND, &policy).await?;
    assert_eq!((editions(t).await?, restarts(t).await?), (vec!["2".to_owned(); 2], vec![1, 1]));

    t.apply(t.policy("fleet", paced(with_bad_sidecar(edition("3")), 1))?).await?;
    t.wait_condition(KIND, &policy, "Stalled", "RolloutHalted").await?;
    Replica::leader(t).await?.kill(t).await?;
    healed(t, &policy).await?;
    assert_eq!((editions(t).await?, restarts(t).await?), (vec!["2".to_owned(); 2], vec![3, 1]));
    Ok(())
}

pub async fn without_the_rights_the_policy_is_in_force_and_stalled(t: &Sandbox) -> Result<()> {
    t.install_operator(&["--set=restarts.enabled=false", "--set=healing.enabled=false"]).await?;
    run(t, &[healthy("Deployment", "web")]).await?;
    let policy = t.apply(t.policy("fleet", paced(edition("1"), 1))?).await?;
    t.wait_condition(KIND, policy.name(), "Stalled", "RestartsDisabled").await?;
    t.wait_for(KIND, policy.name(), "be served", |it| it["status"]["servedTime"].is_string()).await?;
    assert_eq!((edition_of(&t.dry_run(pod("new")).await?.object), restarts(t).await?), ("1", vec![0]));
    let operator = "--as=system:serviceaccount:podtailor-system:podtailor";
    for [verb, resource] in [["patch", "statefulsets"], ["delete", "pods"]] {
        assert_eq!(t.run("kubectl", &["auth", "can-i", verb, resource, operator]).await?.stdout, "no\n");
    }
    Ok(())
}
