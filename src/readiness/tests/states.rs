use super::ReadyState::{Failed, Progressing, Ready};
use super::*;
use crate::inventory::Resource;
use crate::readiness::judge_resource;

#[track_caller]
fn assert_states<const N: usize>(kind: Kind, rows: [(Value, Value, ReadyState); N]) {
    for (spec, status, state) in rows {
        let object = workload(kind).with(json!({"spec": spec, "status": status}));
        assert_eq!(verdict(&object, &[]).state, state, "{object}");
    }
}

#[test]
fn deployment_is_ready_only_when_all_its_pods_are_new_and_available() {
    let counts = |all, new, up| json!({"replicas": all, "updatedReplicas": new, "availableReplicas": up});
    assert_states(
        Kind::DEPLOYMENT,
        [
            (json!({}), counts(1, 1, 1), Ready),
            (json!({"replicas": 0}), json!({}), Ready),
            (json!({"paused": true}), counts(1, 1, 1), Ready),
            (json!({}), counts(2, 1, 1), Progressing),
            (json!({}), counts(1, 0, 1), Progressing),
            (json!({"replicas": 2}), counts(2, 2, 1), Progressing),
            (json!({}), counts(1, 1, 1).with(json!({"observedGeneration": 1})), Progressing),
        ],
    );
}

#[test]
fn stateful_set_respects_partition_on_delete_and_min_ready_seconds() {
    let up = |more| json!({"replicas": 3, "readyReplicas": 3, "currentRevision": "1"}).with(more);
    let three = |more| json!({"replicas": 3}).with(more);
    let partition = three(json!({"updateStrategy": {"rollingUpdate": {"partition": 2}}}));
    let unnamed = json!({"currentReplicas": 3, "currentRevision": "", "updateRevision": ""});
    assert_states(
        Kind::STATEFUL_SET,
        [
            (three(json!({})), up(json!({"updatedReplicas": 3})), Ready),
            (three(json!({})), up(json!({"updatedReplicas": 2})), Progressing),
            (three(json!({})), up(json!({"currentReplicas": 3, "currentRevision": "2"})), Ready),
            (three(json!({})), up(json!({"currentReplicas": 3})), Progressing),
            (three(json!({})), up(unnamed.clone()), Ready),
            (partition.clone(), up(unnamed), Progressing),
            (partition, up(json!({"updatedReplicas": 1})), Ready),
            (three(json!({"updateStrategy": {"type": "OnDelete"}})), up(json!({})), Ready),
            (three(json!({"minReadySeconds": 5})), up(json!({"updatedReplicas": 3})), Progressing),
            (json!({"replicas": 2}), up(json!({"updatedReplicas": 3})), Progressing),
        ],
    );
}

#[test]
fn daemon_set_needs_updated_pods_unless_on_delete() {
    assert_states(
        Kind::DAEMON_SET,
        [
            (json!({}), json!({"numberAvailable": 1, "updatedNumberScheduled": 1}), Ready),
            (json!({}), json!({"numberAvailable": 1}), Progressing),
            (json!({}), json!({"updatedNumberScheduled": 1}), Progressing),
            (json!({"updateStrategy": {"type": "OnDelete"}}), json!({"numberAvailable": 1}), Ready),
            (json!({}), Value::Null, Progressing),
        ],
    );
}

#[test]
fn job_is_judged_by_its_conditions_even_while_it_is_deleted() {
    let job = workload(Kind::JOB).with(status(json!({"active": 1, "failed": 2})));
    assert_eq!(assert_judged(&job, &[], Progressing, "Running").message, "0/1 succeeded, 1 active, 2 failed");
    assert_judged(&job.clone().with(json!({"spec": {"suspend": true}})), &[], Progressing, "Suspended");
    let job = job.with(deleting());
    assert_judged(&job, &[], Progressing, "Terminating");
    assert_judged(&job.clone().with(condition("Complete", "True", "", "")), &[], Ready, "Complete");
    assert_judged(
        &job.with(condition("FailureTarget", "True", "DeadlineExceeded", "")),
        &[],
        Failed,
        "DeadlineExceeded",
    );
}

#[test]
fn failed_job_tells_how_its_newest_pod_ended() {
    let job = workload(Kind::JOB).with(condition("Failed", "True", "BackoffLimitExceeded", "Limit reached"));
    let failed = |name, second| {
        pod(name, &job, 2).with(json!({"metadata": {"creationTimestamp": time(second)}, "status": {"phase": "Failed"}}))
    };
    let exited = failed("web-a", 200).with(container(json!({"state": exit(64, 201, 202)})));
    let refused = |second| failed("web-b", second).with(status(json!({"reason": "OutOfcpu"})));
    let message = verdict(&job, &[exited.clone(), refused(150)]).message;
    assert_eq!(message, "Limit reached; container app of pod web-a failed: exit code 64");
    assert_eq!(verdict(&job, &[exited, refused(300)]).message, "Limit reached; pod web-b failed: OutOfcpu");
}

#[test]
fn progress_deadline_fails_only_the_revision_that_missed_it() {
    let missed = |revision| {
        let message = format!("ReplicaSet \"web-{revision}\" has timed out progressing.");
        workload(Kind::DEPLOYMENT).with(condition("Progressing", "False", "ProgressDeadlineExceeded", &message))
    };
    let sets = [replica_set(1), replica_set(2)];
    assert_judged(&missed(2), &sets, Failed, "ProgressDeadlineExceeded");
    assert_judged(&missed(1), &[], Failed, "ProgressDeadlineExceeded");
    assert_judged(&missed(1), &sets, Progressing, "RollingOut");
    // Under Recreate the fix has no ReplicaSet until the old pods are gone.
    assert_judged(&missed(1), &sets[..1], Progressing, "RollingOut");
    assert_judged(&missed(2).with(json!({"metadata": {"generation": 3}})), &sets, Progressing, "RollingOut");
}

#[test]
fn paused_stays_the_reason_and_the_cause_joins_the_message() {
    let paused = workload(Kind::DEPLOYMENT).with(json!({"spec": {"paused": true}}));
    let related = [replica_set(2), pod("web-a", &replica_set(2), 2).with(waiting("ErrImagePull", "no such host"))];
    assert!(assert_judged(&paused, &related, Progressing, "Paused").message.ends_with("no such host"));
}

#[test]
fn resource_is_judged_by_the_conditions_of_its_current_generation() {
    let judged = |r#type, holds, reason, observed: i64| {
        let object = json!({"metadata": {"generation": 2}, "status": {"observedGeneration": observed}});
        judge_resource(&Resource::deserialize(object.with(condition(r#type, holds, reason, "why"))).unwrap())
    };
    assert_eq!(judged("Ready", "True", "Ready", 2).state, Ready);
    assert_eq!(judged("Ready", "True", "Ready", 1).state, Progressing);
    assert_eq!(judged("Stalled", "True", "Conflict", 2).state, Failed);
    assert_eq!(judged("Stalled", "True", "Conflict", -1).state, Progressing);
    assert_eq!(judged("Ready", "False", "CrashLoop", 2).cause(), Some(crate::readiness::Cause::CrashLoop));
}
