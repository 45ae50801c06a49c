//! The configuration that fail-open policies share. There is one in the cluster, so these tests run alone.

use std::cell::Cell;
use std::time::Duration;

use super::*;
use crate::operations::replica;

/// How often the API server has sent a pod through a shared entry, by its own count.
async fn shared_calls(t: &Sandbox) -> Result<u64> {
    Ok(total(t.get_path("/metrics").await?.text(), "apiserver_admission_webhook_request_total", "name=\"shared-"))
}

async fn wait_for_configurations(t: &Sandbox, expected: &[String]) -> Result<()> {
    eventually(&format!("the configurations to be {expected:?}"), async || {
        let configurations = t.list(CONFIGURATION, "app.kubernetes.io/managed-by=podtailor").await?;
        let names = Vec::from_iter(configurations.iter().map(Value::name));
        ensure!(names == expected, "they are {names:?}");
        Ok(())
    })
    .await
}

/// Applies them, and waits until they alone are in the shared configuration.
async fn share(t: &Sandbox, specs: impl IntoIterator<Item = Value>) -> Result<Vec<String>> {
    wait_for_configurations(t, &[]).await?;
    let names = apply_all(t, specs).await?;
    wait_for_configurations(t, &[SHARED_CONFIGURATION.into()]).await?;
    Ok(names)
}

pub async fn hung_webhook_costs_one_timeout_under_thirty_policies_and_none_outside_them(t: &Sandbox) -> Result<()> {
    injector::install(t).await?;
    let key = |index| format!("key-{index}");
    let inside = t.another_namespace("inside", Value::from_iter((0..30).map(|index| (key(index), "on")))).await?;
    let last = t.another_namespace("last", json!({key(29): "on"})).await?;
    let of_key = |index| {
        with_variable(&format!("V{index}"), "given")
            .with(json!({"namespaceSelector": {"matchLabels": {key(index): "on"}}}))
    };
    share(t, (0..30).map(of_key)).await?;
    assert_eq!(admitted(&inside, json!({})).await?["spec"]["containers"][0]["env"].items().len(), 30);
    assert_eq!(admitted(&last, json!({})).await?["spec"]["containers"][0]["env"].names(), ["V29"]);

    let timeouts = async |place: &Sandbox, labels: Value| {
        let before = shared_calls(t).await?;
        let pod = admitted(place, json!({"metadata": {"labels": labels}})).await?;
        ensure!(variable(&pod, "V29").is_null(), "the webhook answered");
        Ok(shared_calls(t).await? - before)
    };
    unreachable::in_silence(t, async {
        let counts = [
            timeouts(&inside, json!({})).await?,
            timeouts(&last, json!({})).await?,
            timeouts(&inside, json!({"inject": "true"})).await?,
            timeouts(t, json!({})).await?,
            timeouts(&inside, json!({"podtailor.dev/skip": "true"})).await?,
        ];
        ensure!(counts == [1, 1, 2, 0, 0], "{counts:?}");
        Ok(())
    })
    .await
}

pub async fn pod_whose_labels_meet_no_rule_is_not_sent(t: &Sandbox) -> Result<()> {
    let rules = [
        json!({"key": "role", "operator": "In", "values": ["task", ""]}),
        json!({"key": "gpu", "operator": "Exists"}),
        json!({"key": "tier", "operator": "NotIn", "values": ["web"]}),
        json!({"key": "example.com/plain", "operator": "DoesNotExist"}),
    ];
    share(t, rules.map(|rule| with_variable("STATE", "given").with(json!({"selector": {"matchExpressions": [rule]}}))))
        .await?;
    let unselected = json!({"tier": "web", "example.com/plain": "yes"});
    for (metadata, is_sent) in [
        (json!({"labels": unselected}), false),
        (json!({"labels": unselected.with(json!({"role": "db"}))}), false),
        (json!({"labels": unselected.with(json!({"role": ""}))}), true),
        (json!({"labels": unselected.with(json!({"gpu": "any"}))}), true),
        (json!({"labels": unselected.with(json!({"tier": "db"}))}), true),
        (json!({"labels": {"tier": "web"}}), true),
        (json!({}), true),
        (json!({"annotations": {"kubernetes.io/config.mirror": "a"}}), false),
    ] {
        let before = shared_calls(t).await?;
        let pod = admitted(t, json!({"metadata": metadata, "spec": {"nodeName": NODE}})).await?;
        assert_eq!(
            (shared_calls(t).await? - before, variable(&pod, "STATE") == "given"),
            (is_sent.into(), is_sent),
            "{metadata}"
        );
    }
    Ok(())
}

pub async fn no_pod_misses_a_policy_that_moves_while_others_come_and_go(t: &Sandbox) -> Result<()> {
    wait_for_configurations(t, &[]).await?;
    // The longest timeout, so that a busy test machine is not taken for a gap.
    let moving = t
        .apply_policy("moving", with_variable("STATE", "given").with(json!({"webhook": {"timeoutSeconds": 10}})))
        .await?;
    let (own, shared) = (configuration_of(&moving), SHARED_CONFIGURATION.to_owned());
    // Elsewhere, since a call on their account would hide a gap.
    let other = |index: usize| json!({"namespaceSelector": {"matchLabels": {format!("key-{index}"): "on"}}});
    let moves = async {
        let first = t.apply_policy("first", other(0)).await?;
        wait_for_configurations(t, std::slice::from_ref(&shared)).await?;
        for (index, (spec, has_its_own)) in [
            (json!({"webhook": {"dedicated": true}}), true),
            (json!({"webhook": {"dedicated": null}}), false),
            (json!({"namespaces": null, "namespaceSelector": {"matchLabels": {TEST_LABEL: t.id(), "a": "on"}}}), false),
            (json!({"suspend": true}), true),
            (json!({"suspend": false}), false),
            (json!({"webhook": {"failurePolicy": "Fail"}}), true),
            (json!({"webhook": {"failurePolicy": "Ignore"}}), false),
        ]
        .into_iter()
        .enumerate()
        {
            let passing = t.apply(t.policy(&format!("passing-{index}"), other(index + 1))?).await?;
            edit(t, &moving, spec.clone()).await?;
            t.wait_condition(KIND, &moving, if spec["suspend"] == true { "Suspended" } else { "Ready" }, "").await?;
            // The status is not ahead of the move.
            assert_eq!(t.find(CONFIGURATION, &own).await?.is_some(), has_its_own, "{spec}");
            let owners = |shared: &Value| shared["metadata"]["ownerReferences"].names().contains(&&*moving);
            t.wait_for(CONFIGURATION, &shared, "have the right owners", |shared| owners(shared) != has_its_own).await?;
            t.delete(KIND, passing.name()).await?;
        }
        t.delete(KIND, &first).await?;
        wait_for_configurations(t, std::slice::from_ref(&own)).await
    };
    t.label_namespace(json!({"a": "on"})).await?;
    let pods = Cell::new(0);
    let client = async || {
        while variable(&admitted(t, json!({})).await?, "STATE") == "given" {
            pods.set(pods.get() + 1);
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        bail!("a pod missed the policy, after {} that got it", pods.get())
    };
    tokio::select! { outcome = moves => outcome?, fault = client() => return fault, fault = client() => return fault }
    ensure!(pods.get() > 100, "only {} pods were made", pods.get());
    Ok(())
}

pub async fn shared_configuration_is_owned_repaired_and_removed(t: &Sandbox) -> Result<()> {
    let labelled = json!({"namespaceSelector": {"matchLabels": {"team": "ml"}}});
    let mut policies = share(t, [with_variable("STATE", "given"), labelled]).await?;
    let published = t.get(CONFIGURATION, SHARED_CONFIGURATION).await?;
    assert_eq!(published["metadata"]["ownerReferences"].names(), policies);

    t.patch(
        CONFIGURATION,
        SHARED_CONFIGURATION,
        json!([{"op": "replace", "path": "/webhooks/1/timeoutSeconds", "value": 9}]),
    )
    .await?;
    t.wait_for(CONFIGURATION, SHARED_CONFIGURATION, "be repaired", |live| live["webhooks"] == published["webhooks"])
        .await?;
    wait_for_event(t, &policies, "DriftRepaired").await?;

    let addition = json!({"key": "control-plane", "operator": "DoesNotExist"});
    let add = |index| json!({"op": "add", "path": format!("/webhooks/{index}/namespaceSelector/matchExpressions/-"), "value": addition});
    t.patch(CONFIGURATION, SHARED_CONFIGURATION, json!([add(0), add(1)])).await?;
    let third = json!({"namespaceSelector": {"matchExpressions": [{"key": "mesh", "operator": "Exists"}], "matchLabels": {"a": "b"}}});
    policies.push(t.apply_policy("third", third).await?);
    let entries = t.get(CONFIGURATION, SHARED_CONFIGURATION).await?["webhooks"].take();
    let narrowed = entries
        .items()
        .iter()
        .filter(|entry| entry["namespaceSelector"]["matchExpressions"].items().contains(&addition));
    assert_eq!((narrowed.count(), entries.items().len()), (3, 4), "{entries}");

    let listed = t.podtailor(&["cleanup"]).await?.success()?;
    assert_eq!(listed, format!("mutatingwebhookconfiguration/{SHARED_CONFIGURATION} deleted\n"));
    t.wait_ready(KIND, &policies[0]).await?;
    eventually("pods to get the policy again", async || {
        ensure!(variable(&admitted(t, json!({})).await?, "STATE") == "given");
        Ok(())
    })
    .await?;

    replica::scale(t, 0).await?;
    for policy in &policies {
        t.delete(KIND, policy).await?;
    }
    t.wait_gone(CONFIGURATION, SHARED_CONFIGURATION).await
}

pub async fn new_leader_rewrites_nothing_and_repairs_what_was_edited_meanwhile(t: &Sandbox) -> Result<()> {
    for index in 0..3 {
        t.another_namespace(&index.to_string(), json!({})).await?;
    }
    let policies =
        share(t, ["A", "B"].map(|name| with_variable(name, "given").with(json!({"namespaceSelector": {}})))).await?;
    replica::scale(t, 0).await?;
    t.patch("PodTemplate", &policies[0], json!({"template": {"spec": {"hostname": "added"}}})).await?;
    let applies = async || {
        anyhow::Ok(total(
            t.get_path("/metrics").await?.text(),
            "apiserver_request_total",
            r#"resource="podtemplates",scope="resource",subresource="",verb="APPLY""#,
        ))
    };
    let (before, configuration) = (applies().await?, t.get(CONFIGURATION, SHARED_CONFIGURATION).await?);
    ensure!(before >= 8, "the API server does not count applies");

    replica::scale(t, 2).await?;
    t.wait_for("PodTemplate", &policies[0], "be repaired", |live| live["template"]["spec"]["hostname"].is_null())
        .await?;
    // A count shows that the new leader has been through the other policy too.
    t.create(pod("counted").with(json!({"spec": {"schedulerName": "none"}}))).await?;
    t.wait_for(KIND, &policies[1], "count the pod", |policy| policy["status"]["pods"]["matched"] == 1).await?;
    assert_eq!(applies().await? - before, 1);
    assert_eq!(t.get(CONFIGURATION, SHARED_CONFIGURATION).await?["webhooks"], configuration["webhooks"]);
    Ok(())
}
