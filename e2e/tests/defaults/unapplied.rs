//! What a pod or a cluster does not take of a policy, and what says so.

use http::Method;

use super::*;

pub async fn restored_pod_gets_what_it_lacks_and_stays_outdated(t: &Sandbox) -> Result<()> {
    injector::install(t).await?;
    let spec = |sidecar: &str| {
        let every = json!({"name": "default", "env": [{"name": sidecar.to_uppercase(), "value": "given"}]});
        dedicated(json!({"template": {"spec": {"containers": [every, {"name": sidecar, "image": BUSYBOX}]}}}))
    };
    let policy = t.apply_policy("sidecar", spec("old")).await?;
    let backup = admitted(t, json!({"spec": {"schedulerName": "none"}})).await?;
    t.apply_policy("sidecar", spec("new")).await?;
    let restore = |name: &str, labels: Value| {
        let metadata = json!({"labels": labels, "annotations": backup["metadata"]["annotations"]});
        pod(name).with(json!({"metadata": metadata, "spec": backup["spec"]}))
    };

    let before = calls(t).await?;
    let restored = t.create(restore("restored", json!({}))).await?;
    assert_eq!(restored["spec"]["containers"].names(), ["main", "old", "new"]);
    assert_eq!(variable(&restored, "NEW"), "given");
    assert_eq!(calls(t).await? - before, 1);

    let reinvoked = t.create(restore("reinvoked", json!({"inject": "true"}))).await?;
    assert_eq!(reinvoked["spec"]["containers"].named("proxy")["env"].names(), ["NEW"]);
    assert_eq!(calls(t).await? - before, 3);

    // The API server itself knows that this one has had today's revision.
    admitted(t, json!({"metadata": {"annotations": restored["metadata"]["annotations"]}, "spec": restored["spec"]}))
        .await?;
    assert_eq!(calls(t).await? - before, 3);

    t.create(pod("fresh").with(json!({"spec": {"schedulerName": "none"}}))).await?;
    let counts = json!({"matched": 3, "current": 1, "outdated": 2});
    t.wait_for(KIND, &policy, "count the copies as outdated", |policy| policy["status"]["pods"] == counts).await?;
    let explanation = t.podtailor(&["explain", "pod/restored"]).await?.success()?;
    assert!(explanation.contains("outdated") && explanation.contains("a copy of an earlier pod"), "{explanation}");
    Ok(())
}

pub async fn image_of_a_reserved_name_is_in_the_status(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("mirror", "template: {spec: {containers: [{name: default, image: mirror}]}}").await?;
    let ready = t.wait_condition(KIND, &policy, "Ready", "InForce").await?;
    assert!(ready["message"].text().contains("spec.template.spec.containers[0].image: ignored"), "{ready}");
    Ok(())
}

/// Kubernetes 1.30 has the feature gate off. On 1.34, where it is on, an admission policy drops the field instead.
pub async fn dropped_host_users_is_an_event(t: &Sandbox) -> Result<()> {
    let metadata = json!({"labels": {"drops": t.id()}});
    if t.server_minor_version().await? >= 34 {
        drop_host_users(t).await?;
    }
    let spec = json!({"hostUsers": false, "containers": [{"name": "main", "image": BUSYBOX}]});
    let template = json!({"metadata": metadata, "spec": spec});
    eventually("the cluster to drop hostUsers", async || {
        let trial =
            json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "trial"}, "template": template});
        ensure!(t.dry_run(trial).await?.object["template"]["spec"]["hostUsers"].is_null(), "it is kept");
        Ok(())
    })
    .await?;
    let policy = t.apply_policy("users", json!({"template": template, "podTemplate": {"enabled": false}})).await?;
    let message = wait_for_event(t, &[policy], "FieldIgnored").await?;
    assert!(message.contains("drops spec.template.spec.hostUsers;"), "{message}");
    Ok(())
}

async fn drop_host_users(t: &Sandbox) -> Result<()> {
    let name = t.name("drop");
    let is_ours = format!("object.template.?metadata.?labels[?'drops'].orValue('') == '{}'", t.id());
    let removal = "[JSONPatch{op: 'remove', path: '/template/spec/hostUsers'}]";
    let rule =
        json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["podtemplates"]});
    let policy = json!({
        "matchConstraints": {"resourceRules": [rule]},
        "matchConditions": [{"name": "ours", "expression": is_ours}],
        "failurePolicy": "Ignore",
        "reinvocationPolicy": "Never",
        "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": removal}}],
    });
    for (plural, spec) in
        [("mutatingadmissionpolicies", policy), ("mutatingadmissionpolicybindings", json!({"policyName": name}))]
    {
        let path = format!("/apis/admissionregistration.k8s.io/v1beta1/{plural}");
        t.request(Method::POST, &path, "application/json", &json!({"metadata": {"name": name}, "spec": spec})).await?;
        t.delete_afterwards(format!("{path}/{name}"));
    }
    Ok(())
}
