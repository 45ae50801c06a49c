//! The webhook that blocked every pod: a fail-closed policy must hold back nothing but its own pods.

use std::time::Duration;

use super::sample_object;
use crate::harness::*;
use crate::operations::replica;

const CONFIGURATION: &str = "MutatingWebhookConfiguration";

fn audit_log() -> Result<Value> {
    Ok(sample_object("5-fail-closed.yaml")?["spec"].take())
}

/// Puts the sample in force in the test's namespace.
async fn enforce_audit_log(t: &Sandbox) -> Result<String> {
    t.label_namespace(json!({"audited": "true"})).await?;
    t.apply_policy("audit-log", audit_log()?).await
}

/// A pod that any namespace accepts, the operator's too, and that no scheduler starts.
fn pod_of_tier(tier: &str) -> Value {
    let restricted = json!({
        "allowPrivilegeEscalation": false, "runAsNonRoot": true,
        "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"},
    });
    json!({
        "kind": "Pod",
        "metadata": {"generateName": "probe-", "labels": {"tier": tier}},
        "spec": {"schedulerName": "none", "containers": [{"name": "main", "image": BUSYBOX, "securityContext": restricted}]},
    })
}

fn is_audited(pod: &Value) -> bool {
    pod["spec"]["containers"][0]["env"].named("AUDIT_LOG")["value"] == "required"
}

async fn wait_until_in_force(t: &Sandbox) -> Result<()> {
    eventually("a matching pod to get the defaults", async || {
        ensure!(is_audited(&t.dry_run(pod_of_tier("payments")).await?.object), "it was admitted without them");
        Ok(())
    })
    .await
}

/// The API server learns a moment later that a webhook configuration has gone.
async fn wait_until_admitted(t: &Sandbox, tier: &str) -> Result<Value> {
    eventually("a pod to be admitted", async || t.create(pod_of_tier(tier)).await).await
}

pub async fn outage_refuses_only_the_pods_that_a_policy_would_change(t: &Sandbox) -> Result<()> {
    let policy = enforce_audit_log(t).await?;
    let doomed =
        t.apply_policy("doomed", audit_log()?.with(json!({"selector": {"matchLabels": {"tier": "doomed"}}}))).await?;
    let unaudited = t.another_namespace("unaudited", json!({})).await?;
    // This one asks for every pod of the namespaces that must never be held up.
    let vital = ["kube-system", OPERATOR_NAMESPACE];
    let by_name = json!([{"key": "kubernetes.io/metadata.name", "operator": "In", "values": vital}]);
    let greedy = json!({"selector": null, "namespaceSelector": {"matchLabels": null, "matchExpressions": by_name}});
    t.apply(json!({"kind": "PodDefaults", "metadata": {"name": t.name("greedy")}, "spec": audit_log()?.with(greedy)}))
        .await?;
    t.wait_ready("PodDefaults", &t.name("greedy")).await?;

    replica::scale(t, 0).await?;
    for command in [&["status"][..], &["wait", "--timeout=1s"]] {
        let output = t.podtailor(&[command, &[&format!("pdef/{policy}")]].concat()).await?;
        assert!(output.code == 3 && output.stdout.contains("OperatorDown"), "{output}");
    }
    for tier in ["payments", "doomed"] {
        let message = t.refusal(pod_of_tier(tier)).await?;
        assert!(message.contains("failed calling webhook"), "{message}");
    }
    for elsewhere in [unaudited, t.within("kube-system"), t.operator()] {
        elsewhere.create(pod_of_tier("payments")).await?;
    }
    t.create(pod_of_tier("web")).await?;
    for opt_out in [
        json!({"labels": {"podtailor.dev/skip": "true"}}),
        json!({"annotations": {"podtailor.dev/skip-policies": format!("another,{policy}")}}),
    ] {
        t.create(pod_of_tier("payments").with(json!({"metadata": opt_out}))).await?;
    }

    t.delete("PodDefaults", &doomed).await?;
    wait_until_admitted(t, "doomed").await?;
    t.refusal(pod_of_tier("payments")).await?;

    replica::scale(t, 2).await?;
    wait_until_in_force(t).await
}

pub async fn policy_that_is_not_opt_in_is_refused(t: &Sandbox) -> Result<()> {
    let opt_out = json!({"matchExpressions": [{"key": "control-plane", "operator": "DoesNotExist"}]});
    for selector in [json!({}), opt_out] {
        let mut spec = audit_log()?;
        spec["namespaceSelector"] = selector;
        let message =
            t.refusal(json!({"kind": "PodDefaults", "metadata": {"name": t.name("all")}, "spec": spec})).await?;
        assert!(message.contains("Fail") && message.contains("opt"), "{message}");
    }
    Ok(())
}

pub async fn hand_edit_stays_while_suspended(t: &Sandbox) -> Result<()> {
    let policy = enforce_audit_log(t).await?;
    let configuration = configuration_of(&policy);
    let tier_path = "/webhooks/0/objectSelector/matchLabels/tier";
    let selects =
        |tier: &'static str| move |configuration: &Value| configuration.pointer(tier_path) == Some(&json!(tier));
    t.patch("PodDefaults", &policy, json!({"spec": {"suspend": true}})).await?;
    t.wait_condition("PodDefaults", &policy, "Suspended=True", "").await?;

    t.patch(CONFIGURATION, &configuration, json!([{"op": "replace", "path": tier_path, "value": "nobody"}])).await?;
    consistently("the hand edit stays", Duration::from_secs(6), async || {
        ensure!(selects("nobody")(&t.get(CONFIGURATION, &configuration).await?));
        Ok(())
    })
    .await?;
    assert!(!is_audited(&t.dry_run(pod_of_tier("payments")).await?.object));

    t.patch("PodDefaults", &policy, json!({"spec": {"suspend": false}})).await?;
    t.wait_for(CONFIGURATION, &configuration, "be repaired", selects("payments")).await?;
    wait_until_in_force(t).await
}

pub async fn uninstall_leaves_no_webhook_and_a_reinstall_restores_policies(t: &Sandbox) -> Result<()> {
    let policy = enforce_audit_log(t).await?;
    t.apply(json!({"kind": "Environment", "metadata": {"name": "kept"}, "spec": {"poolsize": 1, "runtime": {"image": BUSYBOX}}}))
        .await?;
    t.wait_ready("Environment", "kept").await?;
    let kept_pods = async || -> Result<Vec<String>> {
        Ok(t.pods("podtailor.dev/environment=kept").await?.iter().map(|pod| pod.name().to_owned()).collect())
    };
    let before = kept_pods().await?;

    let tag = format!("--set-string=image.tag={}", t.operator_image_tag().await?);
    t.uninstall_operator().await?;
    assert_eq!(t.list(CONFIGURATION, "app.kubernetes.io/managed-by=podtailor").await?, Vec::<Value>::new());
    assert_eq!(t.list("ClusterRole", "app.kubernetes.io/name=podtailor").await?, Vec::<Value>::new());
    assert!(!is_audited(&wait_until_admitted(t, "payments").await?));
    for (kind, name) in [("PodDefaults", policy.as_str()), ("PodTemplate", &policy), ("Environment", "kept")] {
        t.get(kind, name).await?;
    }

    assert_eq!(t.get("PodDefaults", &policy).await?.condition("Ready")["reason"], "WebhookRemoved");
    assert_eq!(replica::lease_holder(t).await?, "");

    // As a user would: `install_operator` takes over whatever is in its way.
    t.operator().helm(&["install", "podtailor", "charts/podtailor", "--values=e2e/values.yaml", &tag]).await?;
    t.kubectl(&["wait", "--for=condition=Ready", "--timeout=2m", &format!("pdef/{policy}")]).await?;
    assert!(is_audited(&t.dry_run(pod_of_tier("payments")).await?.object));
    assert_eq!(kept_pods().await?, before);
    Ok(())
}
