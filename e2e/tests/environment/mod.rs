//! Environments and the pods that they run. A test that needs no pod has a `poolsize` of 0.

mod access;
mod editing;
mod fields;
mod ownership;
mod refusals;
mod rollouts;
mod serving;

use std::collections::BTreeSet;

use crate::harness::*;

const KIND: &str = "Environment";
/// The Environment of most tests, and the names of its objects.
const APP: &str = "app";
const RUNTIME: &str = "app-runtime";
const BUILDER: &str = "app-builder";

pub fn tests() -> Vec<Test> {
    vec![
        Test::parallel(rollouts::no_request_fails_across_an_image_change),
        Test::parallel(rollouts::anti_affinity_rolls_to_a_new_image_and_to_no_rule),
        Test::parallel(rollouts::host_port_rolls_to_a_new_image_and_to_no_port),
        Test::parallel(rollouts::rule_from_a_policy_rolls_when_given_kept_and_withdrawn),
        Test::parallel(rollouts::pool_larger_than_the_cluster_rolls_to_no_rule),
        Test::parallel(rollouts::single_pod_claim_rolls_to_a_new_image),
        Test::parallel(rollouts::claim_for_one_node_stops_the_surge_unless_its_volume_is_tied_to_one),
        Test::parallel(rollouts::given_strategy_that_cannot_finish_is_a_deadlock_until_it_is_removed),
        Test::parallel(fields::every_field_at_any_depth_is_rendered_or_refused_by_name),
        Test::parallel(fields::every_field_reaches_the_deployment_or_is_refused_by_name),
        Test::parallel(fields::unknown_field_is_ignored_and_the_pods_run),
        Test::parallel(editing::what_leaves_the_overlay_leaves_the_deployment),
        Test::parallel(editing::one_of_several_can_be_exchanged_for_another),
        Test::parallel(editing::kubectl_scales_restarts_and_lists),
        Test::parallel(editing::removing_a_port_a_builder_or_the_environment_removes_its_objects),
        Test::parallel(editing::longest_name_runs),
        Test::parallel(editing::fission_sample_is_stored_as_rendered),
        Test::parallel(refusals::each_bad_manifest_is_refused_by_name),
        Test::parallel(refusals::rejected_spec_changes_neither_deployment_and_scaling_goes_on),
        Test::parallel(refusals::pod_security_refusal_shows_as_the_cause),
        Test::parallel(ownership::drift_is_repaired_and_others_fields_stay),
        Test::parallel(ownership::suspended_environment_leaves_its_objects_alone),
        Test::parallel(ownership::strangers_object_is_a_conflict_until_it_goes),
        Test::parallel(access::overlay_needs_the_right_to_create_deployments),
        Test::parallel(access::service_and_budget_need_the_right_to_create_them),
        Test::parallel(serving::service_has_its_settings_until_they_are_removed),
        Test::parallel(serving::budget_holds_back_an_eviction_until_it_is_removed),
        Test::parallel(access::built_in_roles_gain_the_matching_rights),
        Test::serial(ownership::operator_restart_writes_nothing_and_restarts_no_pod),
    ]
}

/// Runs busybox in no pod, unless `spec` says otherwise.
fn environment(name: &str, spec: Value) -> Value {
    let spec = json!({"poolsize": 0, "runtime": {"image": BUSYBOX}}).with(spec);
    json!({"apiVersion": "podtailor.dev/v1alpha1", "kind": KIND, "metadata": {"name": name}, "spec": spec})
}

fn app(spec: Value) -> Value {
    environment(APP, spec)
}

fn idle_builder() -> Value {
    json!({"image": BUSYBOX, "replicas": 0})
}

/// Applies an Environment, and returns it once it is Ready.
async fn roll_out(t: &Sandbox, environment: &Value) -> Result<Value> {
    t.apply(environment).await?;
    t.wait_ready(KIND, environment.name()).await
}

async fn edit(t: &Sandbox, spec: Value) -> Result<Value> {
    t.patch(KIND, APP, json!({"spec": spec})).await
}

async fn stalled_message(t: &Sandbox, name: &str, reason: &str) -> Result<String> {
    Ok(t.wait_condition(KIND, name, "Stalled", reason).await?["message"].text().to_owned())
}

fn pod_spec(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]
}

fn image(deployment: &Value) -> &str {
    pod_spec(deployment)["containers"][0]["image"].text()
}

async fn pod_names(t: &Sandbox) -> Result<BTreeSet<String>> {
    Ok(t.pods("podtailor.dev/environment").await?.iter().map(|pod| pod.name().to_owned()).collect())
}

/// The objects that `podtailor render` prints for a manifest.
async fn render(t: &Sandbox, manifest: &Value) -> Result<Vec<Value>> {
    let file = t.file("render.json", &manifest.to_string())?;
    let list = t.podtailor(&["render", "-f", &file, "-o", "json"]).await?.success()?;
    Ok(serde_json::from_str::<Value>(&list)?["items"].items().to_vec())
}

/// Whether `stored` says all that `sent` does. The API server adds defaults.
fn covers(stored: &Value, sent: &Value) -> bool {
    match sent {
        Value::Object(fields) => stored.is_object() && fields.iter().all(|(name, value)| covers(&stored[name], value)),
        Value::Array(entries) => {
            let stored = stored.items();
            stored.len() == entries.len() && stored.iter().zip(entries).all(|(stored, sent)| covers(stored, sent))
        }
        _ => stored == sent,
    }
}
