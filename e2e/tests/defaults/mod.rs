//! PodDefaults on real pods.

mod admission;
mod afterwards;
#[path = "../../../src/admission/tests/clashes.rs"]
mod clashes;
mod fragments;
#[path = "../../../src/admission/tests/generate.rs"]
mod generate;
mod generations;
mod injector;
#[path = "../../../src/admission/tests/layouts.rs"]
mod layouts;
mod needs;
mod newer_fields;
mod overriding;
mod ownership;
mod pod_templates;
mod properties;
mod recipes;
mod server;
mod sharing;
mod tables;
mod tailored_recipes;
mod teams;
mod unapplied;
mod unreachable;
mod values;

use podtailor::merge;

use crate::harness::*;

const KIND: &str = "PodDefaults";
const CONFIGURATION: &str = "MutatingWebhookConfiguration";
const RECORD: &str = "podtailor.dev/applied";

pub fn tests() -> Vec<Test> {
    vec![
        Test::parallel(properties::random_pods_stay_valid_and_whole_and_match_their_preview),
        Test::parallel(generations::pod_made_right_after_ready_has_the_new_defaults),
        Test::parallel(generations::bad_edits_leave_the_accepted_generation_in_force),
        Test::parallel(generations::census_counts_current_and_outdated_pods),
        Test::parallel(admission::pod_in_a_namespace_labelled_a_moment_ago_has_its_defaults),
        Test::parallel(admission::ten_matching_policies_cost_one_call),
        Test::serial(admission::late_sidecar_gets_default_once_and_nothing_is_doubled),
        Test::parallel(admission::opt_outs_and_exclusions_hold),
        Test::parallel(admission::skipped_part_is_a_warning_and_a_metric),
        Test::serial(unapplied::restored_pod_gets_what_it_lacks_and_stays_outdated),
        Test::parallel(unapplied::image_of_a_reserved_name_is_in_the_status),
        Test::parallel(unapplied::dropped_host_users_is_an_event),
        Test::parallel(needs::config_map_made_a_moment_before_its_pod_beats_a_default),
        Test::parallel(needs::edit_waits_for_a_config_map_an_account_and_a_class_and_goes_on),
        Test::parallel(needs::edit_waits_only_for_pods_that_fit_its_match_and_a_retry_ends_the_wait),
        Test::parallel(needs::namespaces_changed_annotation_outdates_a_pod),
        Test::parallel(newer_fields::unknown_field_is_ignored_and_the_rest_reaches_pods_and_templates),
        Test::parallel(newer_fields::unknown_field_hides_no_fault_of_the_template),
        Test::parallel(newer_fields::diff_takes_an_unknown_field_for_no_refusal),
        Test::serial(server::priority_class_account_and_automount_take_effect),
        Test::parallel(server::filled_in_defaults_make_way_and_a_limit_range_does_not),
        Test::parallel(afterwards::sidecars_request_above_a_limit_ranges_default_is_skipped),
        Test::parallel(afterwards::runtime_class_keeps_no_pod_from_its_node),
        Test::parallel(afterwards::service_still_follows_the_pods_own_named_port),
        Test::parallel(afterwards::pod_that_policies_would_make_too_large_is_stored),
        Test::parallel(afterwards::only_mounts_that_stop_a_container_are_skipped),
        Test::parallel(ownership::foreign_objects_are_a_conflict_and_stay_untouched),
        Test::parallel(ownership::drift_is_repaired_but_a_narrowing_addition_stays),
        Test::parallel(ownership::switches_and_a_new_name_remove_what_is_no_longer_wanted),
        Test::parallel(ownership::long_timeouts_get_a_warning),
        Test::parallel(ownership::suspended_policy_can_still_be_switched_off),
        Test::parallel(tables::each_bad_manifest_is_refused_by_name),
        Test::parallel(tables::each_clash_would_be_refused_and_is_not_once_tailored),
        Test::parallel(tables::every_keyed_list_of_the_api_server_has_an_identity),
        Test::parallel(recipes::proxy_hardening_and_logging_work_together_in_a_running_pod),
        Test::parallel(recipes::every_sample_works_in_a_restricted_namespace_with_a_quota),
        Test::parallel(recipes::hardening_leaves_a_pod_the_token_of_its_service_account),
        Test::parallel(recipes::logging_ships_the_last_lines_of_a_short_job),
        Test::parallel(recipes::scheduling_pull_and_flyte_defaults_arrive),
        Test::parallel(generations::pod_made_right_after_ready_has_them_through_another_policys_own_configuration),
        Test::parallel(tailored_recipes::only_java_containers_get_java_options),
        Test::parallel(tailored_recipes::pod_carries_its_namespaces_cost_centre),
        Test::parallel(tailored_recipes::only_one_teams_one_app_is_exempt),
        Test::parallel(tailored_recipes::public_images_come_from_the_mirror),
        Test::parallel(tailored_recipes::rewritten_image_runs),
        Test::parallel(tailored_recipes::forced_pull_policy_runs_a_pod_with_no_registry),
        Test::parallel(tailored_recipes::cpu_limits_go_and_the_requests_stay),
        Test::parallel(tailored_recipes::kubectl_debug_passes_the_restricted_level_and_changes_nothing_else),
        Test::parallel(tailored_recipes::only_a_jobs_pods_prefer_spot_nodes),
        Test::parallel(tailored_recipes::time_zone_is_the_pods_or_its_namespaces_or_none),
        Test::parallel(tailored_recipes::pod_in_a_namespace_annotated_a_moment_ago_has_its_value),
        Test::parallel(tailored_recipes::namespace_and_container_add_to_no_proxy),
        Test::serial(values::process_gets_its_own_value_extended_wherever_that_comes_from),
        Test::parallel(values::account_made_in_one_apply_with_its_pod_gives_its_role),
        Test::parallel(values::agent_reaches_annotated_pods_and_an_annotated_namespace_outdates_the_others),
        Test::parallel(values::cluster_time_zone_reaches_all_but_a_namespace_that_opts_out),
        Test::parallel(values::amounts_follow_the_limits_and_every_empty_dir_gets_a_size),
        Test::parallel(values::bad_field_of_every_volume_is_refused_by_the_dry_run),
        Test::parallel(values::every_host_but_our_own_goes_behind_the_mirror),
        Test::parallel(values::new_tenant_gets_the_ca_bundle_and_the_pull_secret),
        Test::parallel(overriding::replica_set_keeps_sight_of_its_pods),
        Test::parallel(overriding::stateful_set_keeps_its_pods_claim_and_name),
        Test::parallel(overriding::limit_ranges_default_takes_the_place_of_a_removed_limit),
        Test::serial(overriding::late_sidecar_loses_its_limit_and_a_limit_put_back_alone_stays),
        Test::parallel(overriding::no_record_or_opt_out_excuses_a_pod_from_a_policy_that_forbids_it),
        Test::parallel(overriding::container_still_starts_with_a_variable_in_its_sub_path),
        Test::parallel(overriding::preview_spells_a_variables_amount_as_the_api_server_does),
        Test::parallel(fragments::running_pod_is_outdated_only_if_it_fits_a_new_match),
        Test::serial(fragments::pod_is_judged_as_it_was_sent_also_on_reinvocation),
        Test::parallel(pod_templates::policies_share_one_and_it_goes_with_the_last),
        Test::parallel(pod_templates::it_follows_its_namespaces_label),
        Test::parallel(teams::admin_of_one_namespace_writes_awaits_explains_and_deletes_a_policy),
        Test::parallel(teams::writing_one_needs_the_right_to_create_deployments),
        Test::serial(teams::team_undoes_nothing_of_the_platforms_also_on_a_second_call),
        Test::parallel(teams::every_edit_is_in_force_when_it_says_ready),
        Test::parallel(teams::pod_template_is_published_on_request_and_shared_with_the_platforms),
        Test::parallel(teams::only_64_are_in_force_and_none_in_an_excluded_namespace),
        Test::serial(teams::first_policy_outlives_the_platforms_and_leaves_nothing_behind),
        Test::serial(teams::switched_off_or_without_their_crd_the_platforms_policies_still_serve),
        Test::serial(tailored_recipes::only_a_pod_that_asks_for_a_gpu_runs_in_the_pool),
        Test::serial(sharing::hung_webhook_costs_one_timeout_under_thirty_policies_and_none_outside_them),
        Test::serial(sharing::pod_whose_labels_meet_no_rule_is_not_sent),
        Test::serial(sharing::no_pod_misses_a_policy_that_moves_while_others_come_and_go),
        Test::serial(sharing::shared_configuration_is_owned_repaired_and_removed),
        Test::serial(sharing::new_leader_rewrites_nothing_and_repairs_what_was_edited_meanwhile),
        Test::serial(server::default_priority_class_counts_as_unset),
        Test::serial(generations::accepted_generation_outlives_a_restart),
        Test::serial(unreachable::webhook_is_reported_slows_no_pod_and_can_be_taken_out_of_the_way),
    ]
}

/// A policy's spec that gives every container a variable.
fn with_variable(name: &str, value: &str) -> Value {
    json!({"template": {"spec": {"containers": [{"name": "default", "env": [{"name": name, "value": value}]}]}}})
}

/// The spec of a policy in `config/samples/policies`.
fn recipe(name: &str) -> Result<Value> {
    Ok(sample(&format!("policies/{name}.yaml"))?.objects("")?.pop().context("it is empty")?["spec"].take())
}

/// Creates a quota, and waits until it is in force.
async fn create_quota(t: &Sandbox, spec: &Value) -> Result<()> {
    t.create(json!({"kind": "ResourceQuota", "metadata": {"name": "budget"}, "spec": spec})).await?;
    t.wait_for("ResourceQuota", "budget", "be counted", |quota| !quota["status"]["used"].is_null()).await.map(drop)
}

/// Its pods have the label `app`, with its name.
fn deployment(name: &str, image: &str, replicas: u32) -> Value {
    let labels = json!({"app": name});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": image}]}});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
    json!({"kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

fn variable<'a>(pod: &'a Value, name: &str) -> &'a Value {
    &pod["spec"]["containers"].named("main")["env"].named(name)["value"]
}

/// A plain pod, changed by `patch`, as it would be stored.
async fn admitted(t: &Sandbox, patch: Value) -> Result<Value> {
    Ok(t.dry_run(pod("dry-run").with(patch)).await?.object)
}

async fn edit(t: &Sandbox, policy: &str, spec: Value) -> Result<()> {
    t.patch(KIND, policy, json!({"spec": spec})).await.map(drop)
}

/// The sum of a metric's series whose labels hold `text`.
fn total(metrics: &str, metric: &str, text: &str) -> u64 {
    let series = metrics.lines().filter(|line| line.starts_with(&format!("{metric}{{")) && line.contains(text));
    series.filter_map(|line| line.rsplit(' ').next()?.parse::<u64>().ok()).sum()
}

/// How often the API server has sent a pod to one of this test's policies, by its own count.
async fn calls(t: &Sandbox) -> Result<u64> {
    let metrics = t.get_path("/metrics").await?;
    Ok(total(metrics.text(), "apiserver_admission_webhook_request_total", &format!("name=\"{}", t.id())))
}

async fn wait_for_event(t: &Sandbox, policies: &[String], reason: &str) -> Result<String> {
    eventually(&format!("the event {reason}"), async || {
        for policy in policies {
            if let Some(event) = t.within("default").events(policy).await?.iter().find(|it| it["reason"] == reason) {
                return Ok(event["message"].text().to_owned());
            }
        }
        anyhow::bail!("there is none")
    })
    .await
}

/// Applies them all before it waits for any.
async fn apply_all(t: &Sandbox, specs: impl IntoIterator<Item = Value>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for (index, spec) in specs.into_iter().enumerate() {
        names.push(t.apply(t.policy(&format!("p{index}"), spec)?).await?.name().to_owned());
    }
    for name in &names {
        t.wait_ready(KIND, name).await?;
    }
    Ok(names)
}
