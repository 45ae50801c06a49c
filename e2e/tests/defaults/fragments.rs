//! `match` and `exclude`, for pods that come to the webhook twice and for pods that run already.

use super::*;

async fn wait_for_counts(t: &Sandbox, policy: &str, current: u32, outdated: u32) -> Result<()> {
    let counts = json!({"matched": current + outdated, "current": current, "outdated": outdated});
    t.wait_for(KIND, policy, &format!("count {counts}"), |policy| policy["status"]["pods"] == counts).await.map(drop)
}

/// The names of the workloads that `status --outdated` lists.
async fn outdated(t: &Sandbox) -> Result<Vec<String>> {
    let listed = t.podtailor(&["status", "--outdated", "-o", "name"]).await?.success()?;
    Ok(listed.lines().filter_map(|line| Some(line.split_once('/')?.1.to_owned())).collect())
}

async fn explain_says_outdated(t: &Sandbox, app: &str) -> Result<bool> {
    let pod = t.pods(&format!("app={app}")).await?.pop().context("it has no pod")?;
    let explained = t.podtailor(&["explain", &format!("pod/{}", pod.name())]).await?.success()?;
    Ok(explained.lines().next().context("it says nothing")?.contains(": outdated"))
}

pub async fn running_pod_is_outdated_only_if_it_fits_a_new_match(t: &Sandbox) -> Result<()> {
    t.create(json!([deployment("single", BUSYBOX, 1), deployment("pair", OTHER_BUSYBOX, 2)])).await?;
    for name in ["single", "pair"] {
        t.wait_ready("Deployment", name).await?;
    }
    let of_image = |image: &str| json!({"match": [{"spec": {"containers": [{"image": image}]}}]});

    let policy = t.apply_policy("image", with_variable("STATE", "given").with(of_image("*/busybox:2"))).await?;
    wait_for_counts(t, &policy, 0, 2).await?;
    assert_eq!(outdated(t).await?, ["pair"]);
    assert_eq!([explain_says_outdated(t, "single").await?, explain_says_outdated(t, "pair").await?], [false, true]);

    edit(t, &policy, of_image("*/busybox:1")).await?;
    t.wait_ready(KIND, &policy).await?;
    wait_for_counts(t, &policy, 0, 1).await?;
    assert_eq!(outdated(t).await?, ["single"]);

    t.kubectl(&["rollout", "restart", "deployment/single"]).await?;
    wait_for_counts(t, &policy, 1, 0).await?;
    assert_eq!(outdated(t).await?, Vec::<String>::new());
    Ok(())
}

pub async fn pod_is_judged_as_it_was_sent_also_on_reinvocation(t: &Sandbox) -> Result<()> {
    injector::install(t).await?;
    let (at_the_edge, named) = (json!({"nodeSelector": {"pool": "edge"}}), json!({"subdomain": "given"}));
    let policies = apply_all(
        t,
        [
            // It takes away what it matches on.
            with_variable("EDGE", "a")
                .with(json!({"match": [{"spec": at_the_edge}], "remove": ["nodeSelector[pool]"]})),
            with_variable("NAMED", "a").with(json!({"match": [{"spec": named}]})),
            with_variable("UNNAMED", "a").with(json!({"exclude": [{"spec": named}]})),
            with_variable("MESHED", "a").with(json!({"match": [{"spec": {"containers": [{"name": "proxy"}]}}]})),
            json!({"template": {"spec": named}}),
        ],
    )
    .await?;

    let injected = json!({"labels": {"inject": "true"}});
    t.create(pod("edge").with(json!({"metadata": injected, "spec": at_the_edge}))).await?;
    let edge = t.wait_ready("Pod", "edge").await?;

    assert_eq!(edge["spec"]["subdomain"], "given");
    for name in ["main", "proxy"] {
        let mut variables = edge["spec"]["containers"].named(name)["env"].names();
        variables.sort_unstable();
        assert_eq!(variables, ["EDGE", "UNNAMED"], "{name}");
    }
    let revision = t.get(KIND, &policies[1]).await?["status"]["revision"].take();
    let record = edge["metadata"]["annotations"][RECORD].text();
    assert!(record.contains(&format!("{}={}+not", policies[1], revision.text())), "{record}");

    // The counts go by the record too: as it stands, the first pod fits the second policy and not the first.
    let own = t.create(pod("named").with(json!({"spec": named}))).await?;
    assert_eq!(own["spec"]["containers"].named("main")["env"].names(), ["NAMED"]);
    for policy in &policies[..3] {
        wait_for_counts(t, policy, 1, 0).await?;
    }
    Ok(())
}
