//! Verdicts and causes for real workloads, through `podtailor wait`, `podtailor status` and the two resources.

mod any_kind;
mod causes;
mod dependencies;
pub mod fixtures;
mod gitops;
mod policies;
mod releases;
mod waiting;

use crate::harness::Test;

pub fn tests() -> Vec<Test> {
    vec![
        Test::parallel(causes::each_cause_is_named_and_goes_when_it_is_fixed),
        Test::parallel(causes::refusals_kills_sidecars_and_silent_schedulers_are_named),
        Test::parallel(causes::pod_behind_a_scheduling_gate_is_queued_and_fails_nothing),
        Test::parallel(causes::readiness_gate_is_named_after_five_minutes).slow(),
        Test::parallel(causes::pods_that_the_kubelet_keeps_evicting_are_named).slow(),
        Test::parallel(releases::healthy_release_passes),
        Test::parallel(releases::release_that_is_broken_in_any_part_fails_or_names_the_cause),
        Test::parallel(any_kind::every_form_of_for_gives_kubectls_answer),
        Test::parallel(any_kind::unlike_kubectl_for_ignores_a_stale_status_and_ends_at_a_failure),
        Test::parallel(any_kind::rights_for_the_given_kinds_are_enough_and_a_secrets_data_is_not_read),
        Test::parallel(any_kind::ready_column_keeps_an_object_without_a_status_waiting),
        Test::parallel(any_kind::built_in_kind_without_a_rule_is_judged_by_its_status),
        Test::parallel(any_kind::cron_job_whose_failed_job_is_gone_waits_until_it_is_edited),
        Test::parallel(any_kind::file_is_not_ready_while_its_claim_is_unbound_and_fails_once_it_is_lost),
        Test::parallel(any_kind::file_may_hold_a_secret_that_cannot_be_read_but_no_such_claim),
        Test::parallel(any_kind::file_may_hold_a_kind_that_it_defines_itself),
        Test::parallel(any_kind::job_that_went_just_before_the_wait_keeps_its_outcome),
        Test::parallel(dependencies::environment_waits_for_a_claim_and_a_service_and_says_why),
        Test::parallel(dependencies::environment_waits_for_a_value_in_a_custom_resource),
        Test::parallel(dependencies::kind_that_the_chart_does_not_allow_is_stalled_with_the_value_to_set),
        Test::parallel(causes::deadlocked_rollout_is_named_and_the_advice_ends_it),
        Test::parallel(causes::stateful_set_stuck_on_an_old_pod_says_which_to_delete),
        Test::parallel(dependencies::stateful_set_with_no_running_pod_is_not_ready_and_says_why),
        Test::parallel(dependencies::job_is_ready_only_when_complete_even_if_deleted_at_once),
        Test::parallel(dependencies::failed_job_fails_at_once_with_its_exit_code_even_if_deleted_at_once),
        Test::parallel(dependencies::dependency_that_breaks_holds_changes_but_not_pods_or_scaling),
        Test::parallel(dependencies::missing_dependency_stalls_at_the_deadline_until_it_comes),
        Test::parallel(waiting::fail_fast_passes_a_slow_but_healthy_start),
        Test::parallel(waiting::fail_fast_passes_a_rollback),
        Test::parallel(waiting::fail_fast_passes_a_fix_over_a_broken_revision),
        Test::parallel(waiting::lasting_cause_ends_the_wait_and_is_printed),
        Test::parallel(waiting::stable_is_not_met_by_a_container_that_keeps_crashing),
        Test::parallel(waiting::without_the_right_to_read_pods_it_still_gives_the_state),
        Test::parallel(waiting::objects_are_chosen_by_name_file_label_or_namespace),
        Test::parallel(waiting::terminal_gets_a_live_table_in_colour_unless_told_otherwise),
        Test::serial(causes::taint_that_keeps_a_pod_out_is_named),
        Test::serial(waiting::wait_outlives_a_restart_of_the_api_server),
        Test::parallel(policies::missing_service_account_makes_workloads_unhealthy),
        Test::parallel(policies::policy_is_blamed_for_its_sidecar_and_not_for_a_teams_probe),
        Test::parallel(policies::outdated_workloads_are_listed_until_they_are_restarted),
        Test::parallel(gitops::helm_upgrade_wait_fails_for_a_broken_image_and_passes_for_a_good_one),
        Test::parallel(gitops::argo_cd_health_check_follows_real_statuses),
        Test::parallel(gitops::admission_policy_holds_back_pods_until_the_policy_is_in_force),
    ]
}
