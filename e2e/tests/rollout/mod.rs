//! Changing a policy safely: before, during and after.

mod after;
mod diff;
mod healing;
mod proof;
mod restarts;

use crate::harness::*;

const KIND: &str = "PodDefaults";

pub fn tests() -> Vec<Test> {
    vec![
        Test::parallel(diff::it_foresees_pod_security_a_quota_and_a_missing_object_and_writes_nothing),
        Test::parallel(restarts::good_edit_reaches_ten_workloads_at_its_pace),
        Test::parallel(restarts::audit_changes_no_pod_and_a_share_only_its_own),
        Test::parallel(restarts::bad_sidecar_halts_and_every_workload_heals),
        Test::parallel(restarts::wider_scope_that_breaks_a_stateful_set_heals),
        Test::parallel(healing::stranded_pod_goes_after_a_revert_a_deletion_and_a_switch_off),
        Test::parallel(healing::stranded_pod_goes_when_a_rollout_is_cut_short_in_those_ways),
        Test::parallel(healing::stranded_pod_goes_and_no_edit_replaces_one_that_its_owner_broke),
        Test::parallel(healing::stranded_pod_that_got_a_halted_edit_by_scaling_goes),
        Test::serial(healing::stranded_pod_stays_without_the_right_and_goes_under_a_leader_that_saw_nothing).slow(),
        Test::parallel(after::deleted_policy_leaves_its_pods_outdated_and_explain_shows_what_they_lose),
        Test::parallel(after::skipped_part_is_one_event_on_the_workload_for_a_revision),
        Test::parallel(proof::evicted_pod_gets_the_settled_spec_during_the_canary_and_a_budget_is_kept),
        Test::parallel(proof::undo_of_a_failing_restart_halts_the_edit).slow(),
        Test::parallel(proof::owners_restart_of_a_failing_deployment_does_not_excuse_the_edit).slow(),
        Test::parallel(proof::owners_restart_of_a_failing_stateful_set_does_not_excuse_the_edit).slow(),
        Test::parallel(proof::replace_a_partition_and_zero_replicas_prove_nothing).slow(),
        Test::parallel(proof::only_the_policy_with_the_bad_sidecar_halts).slow(),
        Test::parallel(proof::evicted_pod_halts_the_edit_and_is_healed).slow(),
        Test::parallel(proof::crash_during_the_soak_halts_the_edit).slow(),
        Test::parallel(proof::steady_restart_may_outlast_its_deadline).slow(),
        Test::parallel(proof::start_may_take_longer_than_the_patience).slow(),
        Test::parallel(proof::owners_bad_image_during_the_soak_halts_nothing).slow(),
        Test::parallel(proof::restart_without_quota_is_undone).slow(),
        Test::parallel(proof::edit_reaches_the_selected_namespaces_first).slow(),
        Test::serial(proof::leader_may_be_killed_at_each_step).slow(),
        Test::serial(restarts::killed_leader_restarts_nothing_twice_and_loses_no_halt),
        Test::serial(restarts::without_the_rights_the_policy_is_in_force_and_stalled),
        Test::serial(after::job_that_ran_during_an_outage_is_counted_as_missed_once),
    ]
}

/// A spec that gives every container the variable `EDIT`.
fn edition(value: &str) -> Value {
    json!({"template": {"spec": {"containers": [{"name": "default", "env": [{"name": "EDIT", "value": value}]}]}}})
}

fn edition_of(pod: &Value) -> &str {
    pod["spec"]["containers"][0]["env"].named("EDIT")["value"].text()
}

async fn events_of(t: &Sandbox, name: &str, reason: &str) -> Result<Vec<Value>> {
    Ok(t.events(name).await?.into_iter().filter(|event| event["reason"] == reason).collect())
}
