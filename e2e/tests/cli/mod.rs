//! The command line against a live cluster.

mod convert;
mod explain;
pub mod guides;
mod render;
mod report;

use crate::harness::Test;

pub fn tests() -> Vec<Test> {
    vec![
        Test::serial(guides::guides_with_rollouts_print_what_they_show).slow(),
        Test::serial(guides::every_other_page_prints_what_it_shows),
        Test::parallel(report::diff_and_the_report_cover_the_pods_of_another_controller),
        Test::parallel(report::report_needs_only_one_namespaces_rights),
        Test::parallel(explain::a_pod_that_matched_one_that_did_not_and_one_that_is_outdated),
        Test::parallel(explain::a_workloads_pods_are_outdated_until_they_are_restarted),
        Test::parallel(explain::an_environment_has_its_overlay_and_its_policies),
        Test::serial(render::live_preview_knows_the_excluded_namespaces_before_any_policy_exists),
        Test::parallel(render::live_preview_agrees_with_admission_and_takes_an_edit_from_the_input),
        Test::parallel(convert::converted_manifests_are_accepted_and_their_policies_take_effect),
        Test::parallel(convert::kyvernos_and_gatekeepers_policies_become_ready_and_change_a_running_pod),
    ]
}
