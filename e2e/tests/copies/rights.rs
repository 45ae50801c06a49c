//! What the operator may see and show, and what a new operator makes of the copies that it finds.

use super::*;
use crate::operations::replica::{self, Replica};

const OPERATOR: &str = "system:serviceaccount:podtailor-system:podtailor";

pub async fn operator_reads_and_copies_only_the_secrets_that_the_chart_names(t: &Sandbox) -> Result<()> {
    t.apply(secret("payroll", "private")).await?;
    t.apply(secret(KEY, "public")).await?;
    let operator = t.as_user(OPERATOR);
    operator.get("Secret", KEY).await?;
    ensure_forbidden(operator.get("Secret", "payroll").await, "cannot get")?;
    ensure_forbidden(operator.list("Secret", "").await.map(Value::from), "cannot list")?;
    ensure_forbidden(operator.apply(secret("planted", "x")).await, "cannot patch")?;

    let shop = tenant(t, "shop").await?;
    let policy = t.apply(t.policy("payroll", for_tenants(json!({"copies": [entry(t, "Secret", "payroll")]})))?).await?;
    let stalled = t.wait_condition(KIND, policy.name(), "Stalled", "CopyNotAllowed").await?;
    assert!(stalled["message"].text().contains("add payroll to the chart's copies.secrets"));

    let account = json!({"annotations": {"kubernetes.io/service-account.name": "default"}, "name": REGISTRY});
    t.apply(json!({"kind": "Secret", "type": "kubernetes.io/service-account-token", "metadata": account})).await?;
    let policy = t.apply(t.policy("token", for_tenants(json!({"copies": [entry(t, "Secret", REGISTRY)]})))?).await?;
    let stalled = t.wait_condition(KIND, policy.name(), "Stalled", "InvalidSpec").await?;
    assert!(stalled["message"].text().contains("is a service account's token"));
    assert!(shop.list("Secret", "").await?.is_empty());

    let twice = json!({"copies": [entry(t, "Secret", KEY), entry(&shop, "Secret", KEY)]});
    assert!(t.refusal(t.policy("twice", twice)?).await?.contains("two entries have one kind and name"));
    Ok(())
}

async fn copies_in(t: &Sandbox) -> Result<Vec<Value>> {
    Ok([t.list("ConfigMap", "podtailor.dev/copy").await?, t.list("Secret", "podtailor.dev/copy").await?].concat())
}

pub async fn new_leader_and_a_restore_rewrite_no_copy_and_no_value_is_shown(t: &Sandbox) -> Result<()> {
    t.apply(ca("first")).await?;
    t.apply(secret(KEY, "swordfish")).await?;
    let shop = tenant(t, "shop").await?;
    let specs = [("trust", trusting(t, true)), ("key", keyed(t))];
    for (name, spec) in &specs {
        t.apply_policy(name, spec).await?;
    }
    shop.create(pod("web")).await?;
    // This namespace's own admission rule quotes what it refuses.
    let loud = t.another_namespace("loud", json!({})).await?;
    let rule = json!({"expression": "false", "messageExpression": "'no ' + object.data.key"});
    let secrets = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["secrets"]});
    let only_there = json!({"matchLabels": {"kubernetes.io/metadata.name": loud.namespace}});
    let constraints = json!({"resourceRules": [secrets], "namespaceSelector": only_there});
    let metadata = json!({"name": t.name("loud")});
    t.apply(json!({"kind": "ValidatingAdmissionPolicy", "metadata": metadata, "spec": {"matchConstraints": constraints, "validations": [rule]}})).await?;
    let binding = json!({"policyName": t.name("loud"), "validationActions": ["Deny"]});
    t.apply(json!({"kind": "ValidatingAdmissionPolicyBinding", "metadata": metadata, "spec": binding})).await?;
    eventually("the rule", async || loud.refusal(secret("other", "x")).await).await?;
    loud.label_namespace(json!({"tier": "tenant"})).await?;
    let refused = lacking(t, &t.name("key"), "Missing", &[&loud.namespace, "was refused"]).await?;
    let mut shown =
        [refused, json!(t.within("default").events(&t.name("key")).await?)].map(|it| it.to_string()).concat();
    for replica in Replica::all(t).await? {
        shown += &t.operator().logs(&replica.name, "podtailor").await?;
    }
    shown += &shop.podtailor(&["explain", "pod/web"]).await?.success()?;
    assert!(shown.contains("copied") && !shown.contains("swordfish") && !shown.contains("c3dvcmRmaXNo"));

    let before = copies_in(&shop).await?;
    assert_eq!(before.len(), 2);
    replica::scale(t, 0).await?;
    // A backup has neither the policies' UIDs nor their statuses.
    for (name, spec) in &specs {
        t.delete(KIND, &t.name(name)).await?;
        t.wait_gone(KIND, &t.name(name)).await?;
        t.apply(t.policy(name, spec)?).await?;
    }
    replica::scale(t, 2).await?;
    let is_current = |it: &Value| it["status"]["pods"] == json!({"matched": 1, "current": 1, "outdated": 0});
    for (name, _) in &specs {
        t.wait_ready(KIND, &t.name(name)).await?;
        t.wait_for(KIND, &t.name(name), "count its pod as current", is_current).await?;
    }
    Replica::leader(t).await?.kill(t).await?;
    // The next leader has looked at every copy once it has made a new namespace's.
    let late = tenant(t, "late").await?;
    eventually("both copies", async || {
        ensure!(copies_in(&late).await?.len() == 2, "they are not there");
        Ok(())
    })
    .await?;
    assert_eq!(copies_in(&shop).await?, before);
    let series = format!("podtailor_policy_copies{{policy=\"{}\",state=\"refused\"}} 1\n", t.name("key"));
    assert!(Replica::leader(t).await?.metrics(t).await?.contains(&series));
    Ok(())
}

pub async fn cleanup_deletes_copies_only_when_asked(t: &Sandbox) -> Result<()> {
    t.apply(ca("first")).await?;
    t.apply(secret(KEY, "swordfish")).await?;
    let shop = tenant(t, "shop").await?;
    t.apply_policy("both", for_tenants(json!({"copies": [entry(t, "ConfigMap", "ca"), entry(t, "Secret", KEY)]})))
        .await?;
    // A policy that only copies has no PodTemplate, and no pod is sent to the webhook for it.
    assert!(shop.list("PodTemplate", "").await?.is_empty());
    assert!(shop.create(pod("web")).await?["metadata"]["annotations"].is_null());
    replica::scale(t, 0).await?;
    t.podtailor(&["cleanup"]).await?.success()?;
    assert_eq!(copies_in(&shop).await?.len(), 2);
    let output = t.podtailor(&["cleanup", "--copies"]).await?.success()?;
    assert!(output.contains(&format!("secret/{KEY} deleted from {}", shop.namespace)), "{output}");
    assert!(copies_in(&shop).await?.is_empty());
    t.get("ConfigMap", "ca").await.map(drop)
}
