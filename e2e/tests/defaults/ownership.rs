//! The PodTemplates and the webhook configuration.

use std::time::Duration;

use super::*;

pub async fn foreign_objects_are_a_conflict_and_stay_untouched(t: &Sandbox) -> Result<()> {
    let (policy, other) = (t.name("taken"), t.another_namespace("other", json!({})).await?);
    let template =
        json!({"kind": "PodTemplate", "metadata": {"name": policy}, "template": {"spec": pod("web")["spec"]}});
    let configuration = json!({"kind": CONFIGURATION, "metadata": {"name": configuration_of(&policy)}});
    let foreign = [t.create(configuration).await?, t.create(template).await?];
    t.apply(t.policy("taken", dedicated(json!({"namespaceSelector": {}})))?).await?;
    other.wait_exists("PodTemplate", &policy).await?;

    for object in foreign {
        let (kind, name) = (object["kind"].text(), object.name());
        let names_it = |policy: &Value| {
            let stalled = policy.condition("Stalled");
            stalled["reason"] == "Conflict" && stalled["message"].text().contains(kind)
        };
        t.wait_for(KIND, &policy, &format!("name the {kind}"), names_it).await?;
        assert_eq!(t.get(kind, name).await?, object);
        t.delete(kind, name).await?;
    }
    t.wait_ready(KIND, &policy).await.map(drop)
}

pub async fn drift_is_repaired_but_a_narrowing_addition_stays(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("kept", dedicated(with_variable("STATE", "first"))).await?;
    let name = configuration_of(&policy);
    let published = t.get(CONFIGURATION, &name).await?;
    let owner = &published["metadata"]["ownerReferences"][0];
    assert!(owner["name"] == *policy && owner["controller"] == true, "{owner}");

    t.patch(CONFIGURATION, &name, json!([{"op": "replace", "path": "/webhooks/0/timeoutSeconds", "value": 9}])).await?;
    t.wait_for(CONFIGURATION, &name, "be repaired", |live| live["webhooks"] == published["webhooks"]).await?;
    let message = wait_for_event(t, std::slice::from_ref(&policy), "DriftRepaired").await?;
    assert!(message.contains("spec.webhook"), "{message}");

    let addition = json!({"key": "control-plane", "operator": "DoesNotExist"});
    let path = "/webhooks/0/namespaceSelector/matchExpressions/-";
    let narrowed = t.patch(CONFIGURATION, &name, json!([{"op": "add", "path": path, "value": addition}])).await?;
    consistently("the addition is not fought over", Duration::from_secs(3), async || {
        ensure!(t.get(CONFIGURATION, &name).await?["metadata"]["generation"] == narrowed["metadata"]["generation"]);
        Ok(())
    })
    .await?;
    edit(t, &policy, with_variable("STATE", "second").with(json!({"namespaces": [t.namespace, t.name("later")]})))
        .await?;
    t.wait_ready(KIND, &policy).await?;
    let rules = t.get(CONFIGURATION, &name).await?["webhooks"][0]["namespaceSelector"]["matchExpressions"].take();
    assert_eq!((&rules[0]["values"][1], &rules[2], rules.items().len()), (&json!(t.name("later")), &addition, 3));
    Ok(())
}

pub async fn switches_and_a_new_name_remove_what_is_no_longer_wanted(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("switched", dedicated(with_variable("STATE", "on"))).await?;
    let owned_after = async |spec: Value| {
        edit(t, &policy, spec).await?;
        t.wait_ready(KIND, &policy).await?;
        let templates = Vec::from_iter(t.list("PodTemplate", "").await?.iter().map(Value::name)).join(",");
        anyhow::Ok((templates, t.find(CONFIGURATION, &configuration_of(&policy)).await?.is_some()))
    };
    assert_eq!(owned_after(json!({"podTemplate": {"name": "renamed"}})).await?, ("renamed".into(), true));
    assert_eq!(owned_after(json!({"webhook": {"enabled": false}})).await?, ("renamed".into(), false));
    assert_eq!(*variable(&admitted(t, json!({})).await?, "STATE"), Value::Null);
    let reversed = json!({"webhook": {"enabled": true}, "podTemplate": {"enabled": false}});
    assert_eq!(owned_after(reversed).await?, (String::new(), true));
    assert_eq!(variable(&admitted(t, json!({})).await?, "STATE"), "on");
    Ok(())
}

pub async fn long_timeouts_get_a_warning(t: &Sandbox) -> Result<()> {
    let policies =
        apply_all(t, [9; 2].map(|seconds| dedicated(json!({"webhook": {"timeoutSeconds": seconds}})))).await?;
    let message = wait_for_event(t, &policies, "TimeoutsAddUp").await?;
    assert!(message.contains(&format!("namespace {} add up to 18 s", t.namespace)), "{message}");
    Ok(())
}

pub async fn suspended_policy_can_still_be_switched_off(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("suspended", with_variable("STATE", "on")).await?;
    edit(t, &policy, json!({"suspend": true})).await?;
    t.wait_condition(KIND, &policy, "Suspended", "").await?;
    assert_eq!(variable(&admitted(t, json!({})).await?, "STATE"), "on");
    edit(t, &policy, json!({"webhook": {"enabled": false}})).await?;
    eventually("pods to go without it", async || {
        ensure!(variable(&admitted(t, json!({})).await?, "STATE").is_null());
        Ok(())
    })
    .await
}
