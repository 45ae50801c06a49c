//! The API server confirms the tables that the unit tests use.

use std::collections::BTreeSet;

use podtailor::admission::{NamespaceFacts, tailor};
use podtailor::pod::{entries, identity_of};
use podtailor::policy::AcceptedPolicy;

use super::*;

pub async fn each_bad_manifest_is_refused_by_name(t: &Sandbox) -> Result<()> {
    let rows = include_str!("../../../src/policy/tests/refused.yaml").objects(&t.namespace)?.pop();
    let name = t.name("bad");
    for row in rows.context("no rows")?.items() {
        let in_scope = || json!({"namespaces": [t.namespace], "template": {"spec": row["template"]}});
        let spec = row.get("spec").cloned().unwrap_or_else(in_scope);
        let manifest = json!({"kind": KIND, "metadata": {"name": name}, "spec": spec});
        if row["atApply"] == true {
            let message = t.refusal(&manifest).await?;
            assert!(message.contains(row["path"].text()), "{row}: {message}");
        } else {
            t.apply(&manifest).await?;
            let message = t.wait_condition(KIND, &name, "Stalled", "InvalidSpec").await?["message"].take();
            assert!(["path", "says"].iter().all(|part| message.text().contains(row[part].text())), "{row}: {message}");
        }
    }
    assert_eq!(t.find(CONFIGURATION, &configuration_of(&name)).await?, None);
    Ok(())
}

/// So nothing is skipped without need.
pub async fn each_clash_would_be_refused_and_is_not_once_tailored(t: &Sandbox) -> Result<()> {
    let version = u64::from(t.server_minor_version().await?);
    for clashes::Clash { row, pod, template } in clashes::all() {
        let judged = row["judged"].as_u64().unwrap_or(30);
        if judged > version {
            continue;
        }
        let policy = serde_json::from_value(t.policy("clash", json!({"template": template}))?)?;
        let policy = AcceptedPolicy::accept(&policy).map_err(|problems| anyhow::anyhow!("{row}: {problems:?}"))?;
        let tailored = tailor(&pod, &[&policy], NamespaceFacts::default()).pod;
        t.dry_run(tailored).await.with_context(|| row.to_string())?;
        if judged > 0 {
            t.refusal(clashes::laid(&pod, &template, merge::Winner::Own)).await.with_context(|| row.to_string())?;
        }
    }
    Ok(())
}

pub async fn every_keyed_list_of_the_api_server_has_an_identity(t: &Sandbox) -> Result<()> {
    let schemas = t.get_path("/openapi/v3/api/v1").await?["components"]["schemas"].take();
    let mut keyed = BTreeSet::new();
    find_keyed_lists(&schemas, &schemas["io.k8s.api.core.v1.PodSpec"], "spec", &mut keyed);
    assert!(keyed.contains(&("container", "env")), "{keyed:?}");
    keyed.retain(|(parent, list)| identity_of(parent, list).is_none());
    // No policy may set it.
    assert_eq!(Vec::from_iter(keyed), [("spec", "ephemeralContainers")]);
    Ok(())
}

/// Of a list's entries only containers are merged, so the lists inside the others do not count.
fn find_keyed_lists<'a>(
    schemas: &'a Value,
    object: &'a Value,
    name: &'a str,
    keyed: &mut BTreeSet<(&'a str, &'a str)>,
) {
    let resolve =
        |schema: &Value| &schemas[schema["allOf"][0]["$ref"].text().trim_start_matches("#/components/schemas/")];
    for (field, schema) in entries(&object["properties"]) {
        if schema["x-kubernetes-list-type"] == "map" || schema["x-kubernetes-patch-merge-key"].is_string() {
            keyed.insert((name, field));
        }
        match field.as_str() {
            "containers" => find_keyed_lists(schemas, resolve(&schema["items"]), "container", keyed),
            _ => find_keyed_lists(schemas, resolve(schema), field, keyed),
        }
    }
}
