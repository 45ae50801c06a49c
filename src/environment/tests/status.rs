use k8s_openapi::jiff::SignedDuration;

use super::*;
use crate::api::conditions::{self, Phase, Summary};
use crate::environment::status::{StatusUpdate, summarise};
use crate::inventory::Timestamp;
use crate::readiness::{Cause, Finding};

const WITH_JOB: &str = "{runtime: {image: ruby}, progressDeadlineSeconds: 60, dependsOn: [{kind: Job, name: migrate}]}";

fn at(second: i64) -> Timestamp {
    CREATED.parse::<Timestamp>().unwrap() + SignedDuration::from_secs(second)
}

/// One reconcile in which nothing is written but the status.
fn reconcile(environment: &mut Environment, observed: &Observed, second: i64) -> StatusUpdate {
    let report = summarise(environment, &plan_for(environment, observed), observed, None, at(second));
    environment.status = Some(report.status.clone());
    report
}

fn condition(report: &StatusUpdate, type_: &str) -> String {
    let found = conditions::find(&report.status.conditions, type_);
    found.map_or_else(|| "absent".to_owned(), |found| format!("{} {}", found.status, found.reason))
}

fn caused(cause: Cause) -> Verdict {
    let finding = Finding { cause, message: "details".into(), from_event: false, culprit: None };
    Verdict { finding: Some(finding), ..verdict(ReadyState::Progressing, &cause.to_string()) }
}

/// A Job that completed at `ended`, or is running.
fn job(uid: &str, ended: Option<i64>) -> Arc<Workload> {
    let condition =
        ended.map(|second| json!([{"type": "Complete", "status": "True", "lastTransitionTime": at(second)}]));
    workload(Kind::JOB, &json!({"metadata": {"name": "migrate", "uid": uid}, "status": {"conditions": condition}}))
}

fn seeing(environment: &Environment, sighting: Sighting) -> Observed {
    Observed { dependencies: vec![sighting], ..running(environment) }
}

#[test]
fn status_of_a_builder_that_cannot_start_beside_a_ready_runtime() {
    let mut environment =
        ruby("{runtime: {image: ruby}, builder: {image: build}, dependsOn: [{kind: Job, name: migrate}]}");
    let mut observed =
        seeing(&environment, Sighting::Present(job("a", Some(1)), verdict(ReadyState::Ready, "Complete")));
    observed.builder = deployed(&build(&environment).unwrap()[1], json!({"status": {"readyReplicas": 0}}));
    observed.builder.verdict = caused(Cause::ImagePullFailed);
    insta::assert_yaml_snapshot!(json!(reconcile(&mut environment, &observed, 5).status));
}

#[test]
fn second_look_at_the_same_cluster_changes_nothing() {
    let mut environment = ruby(WITH_JOB);
    for sighting in [Sighting::Missing, Sighting::Present(job("a", Some(1)), verdict(ReadyState::Ready, "Complete"))] {
        let observed = seeing(&environment, sighting);
        assert_eq!(reconcile(&mut environment, &observed, 1).status, reconcile(&mut environment, &observed, 9).status);
    }
}

#[test]
fn ready_deployment_of_an_earlier_spec_never_makes_the_new_one_ready() {
    let stale = running(&ruby("runtime: {image: ruby}"));
    assert_eq!(condition(&reconcile(&mut ruby("runtime: {image: ruby}"), &stale, 0), "Ready"), "True Ready");
    for edited in [
        "runtime: {image: new}",
        "{runtime: {image: ruby}, poolsize: 4}",
        "{runtime: {image: ruby}, builder: {image: b}}",
    ] {
        assert_eq!(condition(&reconcile(&mut ruby(edited), &stale, 0), "Ready"), "False RollingOut", "{edited}");
    }
}

#[test]
fn failed_write_outweighs_ready_pods() {
    let environment = ruby("runtime: {image: ruby, port: 80}");
    let observed = running(&environment);
    let failure = Summary::new(Phase::Stalled, "Conflict", "Service ruby-runtime");
    let report = summarise(&environment, &plan_for(&environment, &observed), &observed, Some(&failure), at(0));
    assert_eq!([condition(&report, "Ready"), condition(&report, "Stalled")], ["False Conflict", "True Conflict"]);
}

#[test]
fn cause_is_reported_before_a_plain_rollout() {
    let mut environment = ruby("{runtime: {image: ruby}, builder: {image: build}}");
    let mut observed = running(&environment);
    observed.runtime.verdict = verdict(ReadyState::Progressing, "RollingOut");
    observed.builder.verdict = caused(Cause::Unschedulable);
    assert_eq!(condition(&reconcile(&mut environment, &observed, 0), "Ready"), "False Unschedulable");
}

#[test]
fn dependency_gives_its_cause_or_else_that_it_is_waited_for() {
    for (verdict, ready, stalled) in [
        (verdict(ReadyState::Progressing, "Running"), "False WaitingForDependencies", "absent"),
        (caused(Cause::FailedCreate), "False FailedCreate", "absent"),
        (
            verdict(ReadyState::Failed, "BackoffLimitExceeded"),
            "False BackoffLimitExceeded",
            "True BackoffLimitExceeded",
        ),
    ] {
        let observed = Observed { dependencies: vec![Sighting::Present(job("a", None), verdict)], ..empty_cluster() };
        let report = reconcile(&mut ruby(WITH_JOB), &observed, 0);
        assert_eq!([condition(&report, "Ready"), condition(&report, "Stalled")], [ready, stalled]);
        assert_eq!(condition(&report, "RuntimeReady"), "False WaitingForDependencies");
    }
}

#[test]
fn pods_that_break_after_a_rollout_stall_at_the_deadline_until_they_heal() {
    let mut environment = ruby("{runtime: {image: ruby}, progressDeadlineSeconds: 60}");
    let healthy = running(&environment);
    let mut broken = healthy.clone();
    broken.runtime.verdict = caused(Cause::CrashLoop);
    reconcile(&mut environment, &healthy, 0);
    assert_eq!(reconcile(&mut environment, &broken, 100).changes_at, Some(at(161)));
    assert_eq!(condition(&reconcile(&mut environment, &broken, 160), "Stalled"), "absent");
    let stalled = reconcile(&mut environment, &broken, 161);
    assert_eq!((condition(&stalled, "Stalled").as_str(), stalled.changes_at), ("True ProgressDeadlineExceeded", None));
    assert_eq!(condition(&reconcile(&mut environment, &healthy, 170), "Ready"), "True Ready");
}

#[test]
fn new_spec_or_a_rollout_that_moves_on_starts_the_deadline_again() {
    let mut environment = ruby("{runtime: {image: ruby}, progressDeadlineSeconds: 60}");
    let part = runtime(&environment);
    let mut stalled_at = |second, generation: i64, updated: i32| {
        let live =
            deployed(&part, json!({"metadata": {"generation": generation}, "status": {"updatedReplicas": updated}}));
        let runtime = LiveRole { verdict: verdict(ReadyState::Progressing, "RollingOut"), ..live };
        condition(&reconcile(&mut environment, &Observed { runtime, ..empty_cluster() }, second), "Stalled") != "absent"
    };
    let seen = [stalled_at(0, 1, 1), stalled_at(70, 1, 2), stalled_at(140, 1, 2), stalled_at(141, 2, 2)];
    assert_eq!(seen, [false, false, true, false]);
}

#[test]
fn missing_dependency_stalls_at_the_deadline() {
    let mut environment = ruby(WITH_JOB);
    let observed = Observed { dependencies: vec![Sighting::Missing], ..empty_cluster() };
    assert_eq!(condition(&reconcile(&mut environment, &observed, 0), "DependenciesReady"), "False NotFound");
    assert_eq!(condition(&reconcile(&mut environment, &observed, 61), "Stalled"), "True ProgressDeadlineExceeded");
}

fn dependencies_after(environment: &mut Environment, sighting: Sighting) -> String {
    let observed = seeing(environment, sighting);
    let status = reconcile(environment, &observed, 9).status.dependencies.remove(0);
    format!("{} {}", status.state, status.reason)
}

#[test]
fn outcome_of_a_job_is_remembered_until_a_new_job_takes_its_name() {
    for (state, expected) in [(ReadyState::Ready, "Ready Ended"), (ReadyState::Failed, "Failed Ended")] {
        let mut environment = ruby(WITH_JOB);
        dependencies_after(&mut environment, Sighting::Present(job("a", Some(1)), verdict(state, "Ended")));
        assert_eq!(dependencies_after(&mut environment, Sighting::Missing), expected);
        let again = Sighting::Present(job("b", None), verdict(ReadyState::Progressing, "Running"));
        assert_eq!(dependencies_after(&mut environment, again), "Progressing Running");
        assert_eq!(dependencies_after(&mut environment, Sighting::Missing), "Progressing NotFound");
    }
}

#[test]
fn outcome_outlasts_a_relist_and_a_respelt_entry() {
    let mut environment = ruby(WITH_JOB);
    dependencies_after(&mut environment, Sighting::Present(job("a", Some(1)), verdict(ReadyState::Ready, "Ended")));
    environment.spec.depends_on[0].api_version = Some("batch/v1".to_owned());
    let unseen = Sighting::Other(None, verdict(ReadyState::Progressing, "Reconciling"));
    assert_eq!(dependencies_after(&mut environment, unseen), "Ready Ended");
}

#[test]
fn job_that_went_unseen_counts_only_if_it_ended_in_the_environments_time() {
    let deleted = |ended| Sighting::Deleted(job("a", Some(ended)), verdict(ReadyState::Ready, "Complete"));
    assert_eq!(dependencies_after(&mut ruby(WITH_JOB), deleted(0)), "Ready Complete");
    assert_eq!(dependencies_after(&mut ruby(WITH_JOB), deleted(-5)), "Progressing NotFound");
}

#[test]
fn deleted_deployment_is_not_remembered_as_ready() {
    let mut environment = ruby("{runtime: {image: ruby}, dependsOn: [{kind: Deployment, name: db}]}");
    let db = workload(Kind::DEPLOYMENT, &json!({"metadata": {"name": "db", "uid": "db"}}));
    dependencies_after(&mut environment, Sighting::Present(db, verdict(ReadyState::Ready, "Ready")));
    assert_eq!(dependencies_after(&mut environment, Sighting::Missing), "Progressing NotFound");
}

#[test]
fn suspended_environment_keeps_its_conditions_and_still_notes_how_a_job_ended() {
    let mut environment = ruby(WITH_JOB);
    dependencies_after(&mut environment, Sighting::Missing);
    environment.spec.suspend = Some(true);
    dependencies_after(&mut environment, Sighting::Present(job("a", Some(1)), verdict(ReadyState::Ready, "Complete")));
    let observed = seeing(&environment, Sighting::Missing);
    let report = reconcile(&mut environment, &observed, 9);
    assert_eq!(
        [condition(&report, "Ready"), condition(&report, "Suspended")],
        ["False WaitingForDependencies", "True Suspended"]
    );
    assert_eq!(report.status.dependencies[0].state, "Ready");
}
