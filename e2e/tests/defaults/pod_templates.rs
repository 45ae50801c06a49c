//! PodTemplates that depend on more than one policy's spec.

use super::*;

const SHARED: &str = "flyte";

/// Waits until the shared PodTemplate has these owners and that subdomain, and gives it.
async fn wait_for_fold(t: &Sandbox, owners: &[&str], subdomain: &str) -> Result<Value> {
    let is_folded = |live: &Value| {
        let references = &live["metadata"]["ownerReferences"];
        let controllers = references.items().iter().filter(|owner| owner["controller"] == true).count();
        let mut names = references.names();
        names.sort_unstable();
        names == owners
            && controllers == usize::from(owners.len() == 1)
            && live["template"]["spec"]["subdomain"] == subdomain
    };
    t.wait_for("PodTemplate", SHARED, &format!("belong to {owners:?}, with {subdomain}"), is_folded).await
}

pub async fn policies_share_one_and_it_goes_with_the_last(t: &Sandbox) -> Result<()> {
    let other = t.another_namespace("other", json!({})).await?;
    let sharing = |spec: Value| json!({"podTemplate": {"name": SHARED}, "template": {"spec": spec}});
    let everywhere = json!({"namespaceSelector": {}});
    let base =
        t.apply_policy("base", sharing(json!({"hostname": "base", "subdomain": "base"})).with(everywhere)).await?;
    let gpu = t.apply_policy("gpu", sharing(json!({"subdomain": "gpu"})).with(json!({"priority": 1}))).await?;

    let folded = wait_for_fold(t, &[base.as_str(), gpu.as_str()], "gpu").await?;
    assert_eq!(folded["template"]["spec"]["hostname"], "base");
    wait_for_fold(&other, &[base.as_str()], "base").await?;
    t.wait_ready(KIND, &base).await?;

    t.delete(KIND, &base).await?;
    other.wait_gone("PodTemplate", SHARED).await?;
    wait_for_fold(t, &[gpu.as_str()], "gpu").await?;
    let is_without_it = |live: &Value| live["template"]["spec"]["hostname"].is_null();
    let left = t.wait_for("PodTemplate", SHARED, "lose the first policy's part", is_without_it).await?;
    assert_eq!(left["metadata"]["uid"], folded["metadata"]["uid"], "it was deleted meanwhile");

    t.delete(KIND, &gpu).await?;
    t.wait_gone("PodTemplate", SHARED).await
}

pub async fn it_follows_its_namespaces_label(t: &Sandbox) -> Result<()> {
    let policy = t.apply_policy("centre", recipe("cost-centre")?).await?;
    for (label, expected) in [(json!("retail"), "retail"), (json!("lab"), "lab"), (Value::Null, "unassigned")] {
        t.label_namespace(json!({"cost-centre": label})).await?;
        let has_it = |live: &Value| live["template"]["metadata"]["labels"]["cost-centre"] == expected;
        t.wait_for("PodTemplate", &policy, &format!("say {expected}"), has_it).await?;
    }
    Ok(())
}
