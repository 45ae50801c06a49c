//! ConfigMaps and Secrets that a policy brings with it.

mod keeping;
mod rights;
mod rotation;

use crate::harness::*;

const KIND: &str = "PodDefaults";
/// The chart's `copies.secrets` has these two names.
const REGISTRY: &str = "e2e-registry";
const KEY: &str = "e2e-key";

pub fn tests() -> Vec<Test> {
    vec![
        Test::parallel(rotation::rotated_ca_is_previewed_staged_and_rolled_out),
        Test::parallel(rotation::bad_ca_halts_and_a_new_namespace_gets_the_old_one),
        Test::parallel(rotation::flapping_source_restarts_nothing_until_it_is_still),
        Test::parallel(rotation::halt_says_that_a_secrets_content_cannot_come_back),
        Test::parallel(keeping::pod_in_a_namespace_made_a_moment_before_reads_the_ca),
        Test::parallel(keeping::untracked_secret_follows_its_source_and_is_repaired),
        Test::parallel(keeping::converted_kyverno_policy_brings_its_pull_secret_to_a_new_namespace),
        Test::parallel(keeping::missing_source_holds_a_new_policy_and_deletes_nothing),
        Test::parallel(keeping::foreign_object_a_rival_and_a_quota_hold_up_nothing),
        Test::parallel(keeping::suspended_policy_freezes_a_shared_copy_and_keeps_no_new_namespace_from_it),
        Test::parallel(keeping::copy_outlives_its_policy_only_while_something_names_it),
        Test::parallel(rights::operator_reads_and_copies_only_the_secrets_that_the_chart_names),
        Test::serial(rights::new_leader_and_a_restore_rewrite_no_copy_and_no_value_is_shown),
        Test::serial(rights::cleanup_deletes_copies_only_when_asked),
    ]
}

fn ca(content: &str) -> Value {
    json!({"kind": "ConfigMap", "metadata": {"name": "ca"}, "data": {"ca.crt": content}})
}

fn secret(name: &str, value: &str) -> Value {
    json!({"kind": "Secret", "metadata": {"name": name}, "stringData": {"key": value}})
}

/// An entry whose source is in the test's own namespace.
fn entry(t: &Sandbox, kind: &str, name: &str) -> Value {
    json!({"kind": kind, "namespace": t.namespace, "name": name})
}

async fn tenant(t: &Sandbox, suffix: &str) -> Result<Sandbox> {
    t.another_namespace(suffix, json!({"tier": "tenant"})).await
}

fn for_tenants(spec: Value) -> Value {
    spec.with(json!({"namespaceSelector": {"matchLabels": {"tier": "tenant"}}}))
}

/// A spec that mounts the ConfigMap `ca` at `/etc/ca`.
fn trusting(t: &Sandbox, is_tracked: bool) -> Value {
    for_tenants(json!({
        "copies": [entry(t, "ConfigMap", "ca").with(json!({"tracked": is_tracked}))],
        "template": {"spec": {
            "volumes": [{"name": "ca", "configMap": {"name": "ca"}}],
            "containers": [{"name": "default", "volumeMounts": [{"name": "ca", "mountPath": "/etc/ca"}]}],
        }},
    }))
}

/// A spec that gives every container the variable `KEY` from a Secret.
fn keyed(t: &Sandbox) -> Value {
    let variable = json!({"name": "KEY", "valueFrom": {"secretKeyRef": {"name": KEY, "key": "key"}}});
    for_tenants(json!({
        "copies": [entry(t, "Secret", KEY)],
        "template": {"spec": {"containers": [{"name": "default", "env": [variable]}]}},
    }))
}

async fn lacking(t: &Sandbox, policy: &str, reason: &str, words: &[&str]) -> Result<Value> {
    let says_it = |policy: &Value| {
        let condition = policy.condition("DependenciesReady");
        condition["reason"] == reason && words.iter().all(|word| condition["message"].text().contains(word))
    };
    t.wait_for(KIND, policy, &format!("say {reason}, with {words:?}"), says_it).await
}
