//! A spec that cannot run says why, and harms nothing that does.

use super::*;

pub async fn each_bad_manifest_is_refused_by_name(t: &Sandbox) -> Result<()> {
    let cases = include_str!("../../../src/environment/tests/refused.yaml").objects("")?.pop().context("no cases")?;
    for case in cases.items() {
        let manifest = environment(case["name"].as_str().unwrap_or("ruby"), case["spec"].clone());
        if case["atApply"] == true {
            let message = t.refusal(&manifest).await?;
            assert!(message.contains(case["path"].text()), "{case}: {message}");
        } else {
            t.apply(&manifest).await?;
            let message = stalled_message(t, "ruby", "InvalidSpec").await?;
            assert!(["path", "says"].iter().all(|part| message.contains(case[part].text())), "{case}: {message}");
        }
    }
    assert_eq!(t.list("Deployment", "").await?, Vec::<Value>::new());
    roll_out(t, &environment("ruby", json!({}))).await.map(drop)
}

pub async fn rejected_spec_changes_neither_deployment_and_scaling_goes_on(t: &Sandbox) -> Result<()> {
    let good = app(json!({"poolsize": 1, "builder": idle_builder()}));
    let upgraded =
        good.with(json!({"spec": {"runtime": {"image": OTHER_BUSYBOX}, "builder": {"image": OTHER_BUSYBOX}}}));
    let broken = |role: &str| upgraded.with(json!({"spec": {role: {"podspec": {"dnsPolicy": "None"}}}}));
    let specs = async || {
        let deployments = t.list("Deployment", "").await?;
        anyhow::Ok(deployments.into_iter().map(|mut deployment| deployment["spec"].take()).collect::<Vec<_>>())
    };
    t.apply(broken("builder")).await?;
    stalled_message(t, APP, "Rejected").await?;
    assert_eq!(specs().await?, Vec::<Value>::new());

    roll_out(t, &good).await?;
    let (before, pods) = (specs().await?, pod_names(t).await?);
    for role in ["builder", "runtime"] {
        t.apply(broken(role)).await?;
        let message = stalled_message(t, APP, "Rejected").await?;
        assert!(message.contains(&format!("app-{role}")) && message.contains("dnsPolicy"), "{message}");
        assert_eq!((&specs().await?, &pod_names(t).await?), (&before, &pods));
    }

    edit(t, json!({"poolsize": 2})).await?;
    t.wait_for(KIND, APP, "have two pods", |app| app["status"]["readyReplicas"] == 2).await?;
    stalled_message(t, APP, "Rejected").await?;
    assert_eq!(image(&t.get("Deployment", RUNTIME).await?), BUSYBOX);
    assert!(pod_names(t).await?.is_superset(&pods));

    roll_out(t, &upgraded.with(json!({"spec": {"poolsize": 0}}))).await?;
    for name in [RUNTIME, BUILDER] {
        let deployment = t.get("Deployment", name).await?;
        assert_eq!((image(&deployment), &deployment["spec"]["replicas"]), (OTHER_BUSYBOX, &json!(0)));
    }
    Ok(())
}

pub async fn pod_security_refusal_shows_as_the_cause(t: &Sandbox) -> Result<()> {
    let t = t.another_namespace("baseline", json!({"pod-security.kubernetes.io/enforce": "baseline"})).await?;
    t.apply(app(json!({"poolsize": 1, "runtime": {"podspec": {"hostPID": true}}}))).await?;
    let ready = t.wait_condition(KIND, APP, "Ready=False", "FailedCreate").await?;
    assert!(ready["message"].text().contains("violates PodSecurity"), "{ready}");
    Ok(())
}
