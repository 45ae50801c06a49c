//! Replicas, certificates, faults and monitoring. How soon each thing happens is measured by `make bench`.

mod caches;
mod certificates;
mod costly_tenant;
mod faults;
mod input;
pub mod load;
mod monitoring;
pub mod replica;
mod replicas;
mod restore;
mod tenants;

use crate::harness::Test;

pub fn tests() -> Vec<Test> {
    vec![
        Test::parallel(caches::watch_leaves_a_connection_that_has_gone_silent),
        Test::parallel(caches::replica_that_cannot_list_is_alive_but_unready_and_takes_no_request),
        Test::parallel(input::bad_requests_are_refused_and_slow_ones_cut_off),
        Test::parallel(monitoring::prometheus_fills_the_dashboard_and_alerts_on_a_stalled_resource),
        Test::parallel(monitoring::logs_are_json_and_hold_no_variables_or_keys),
        Test::parallel(monitoring::manual_has_every_alert_and_metric),
        Test::parallel(faults::owned_objects_are_repaired_under_load_and_then_left_alone),
        Test::parallel(faults::cleanup_dry_run_lists_only_podtailors_configurations),
        Test::parallel(faults::accepted_spec_with_an_unknown_field_is_not_served),
        Test::parallel(tenants::pod_of_over_500_containers_warns_or_is_refused_as_the_policy_says),
        Test::parallel(tenants::pod_with_too_many_values_warns_or_is_refused_as_the_policy_says),
        Test::parallel(tenants::team_policies_share_512_kib_and_an_edit_past_the_bounds_is_refused),
        Test::parallel(tenants::stored_team_policy_past_the_bounds_is_withdrawn),
        Test::parallel(tenants::large_environment_is_built_and_a_larger_one_refused),
        Test::parallel(tenants::longest_list_of_policies_to_skip_is_read_by_the_api_server),
        Test::parallel(tenants::name_that_is_no_part_of_a_url_leaves_an_environment_its_status),
        Test::parallel(tenants::characters_that_yaml_reads_otherwise_arrive_as_written),
        Test::serial(tenants::costliest_policies_and_pods_harm_no_other_namespace),
        Test::serial(tenants::huge_pods_get_no_pod_of_another_namespace_refused),
        Test::serial(restore::restored_objects_are_adopted_and_trust_the_new_certificate),
        Test::serial(faults::replica_that_cannot_tell_which_policies_apply_leaves_it_to_the_failure_policy),
        Test::serial(faults::replicas_serve_and_reconcile_without_the_environment_crd_or_the_nodes),
        Test::serial(faults::replicas_serve_and_no_edit_waits_without_rights_on_config_maps_accounts_and_quotas),
        Test::serial(faults::stored_resources_that_do_not_parse_stop_nothing),
        Test::serial(certificates::renewed_deleted_and_corrupt_secrets_fail_no_request),
        Test::serial(certificates::helm_upgrade_to_an_existing_secret_and_its_reload_fail_no_request),
        Test::serial(certificates::replicas_that_start_together_agree_on_one_certificate),
        Test::serial(replicas::rolling_restart_refuses_no_pod),
        Test::serial(replicas::standby_takes_over_from_a_killed_leader),
        Test::serial(replicas::hung_leader_leaves_the_service_and_exits_when_it_wakes),
        Test::serial(replicas::operator_runs_outside_the_cluster_and_gives_up_the_lease_on_sigterm),
        Test::serial(faults::operator_recovers_from_an_api_server_restart),
    ]
}
