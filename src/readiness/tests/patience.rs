//! What is ordinary at first, and a cause only when it lasts or comes again.

use super::*;

/// The reason for a StatefulSet's one pod, at each of these seconds.
fn over_time<const N: usize>(patch: Value, events: &[(&str, &str, i64)], seconds: [i64; N]) -> [String; N] {
    let set = workload(Kind::STATEFUL_SET).with(status(json!({"replicas": 1})));
    let pod = pod("web-0", &set, 2).with(patch);
    let events = events.iter().map(|(reason, message, second)| event(&pod, reason, message, *second));
    let related = Vec::from_iter(events.chain([pod.clone()]));
    seconds.map(|second| verdict_at(second, &set, &related).reason)
}

fn unscheduled() -> Value {
    condition("PodScheduled", "False", "Unschedulable", "0/1 nodes").with(json!({"spec": {"nodeName": ""}}))
}

#[test]
fn gate_and_preemption_are_no_cause() {
    let gated =
        json!({"spec": {"nodeName": "", "schedulingGates": [{"name": "kueue"}]}, "status": {"phase": "Pending"}});
    assert_eq!(over_time(gated, &[], [99_000]), ["Queued"]);
    assert_eq!(
        over_time(unscheduled().with(status(json!({"nominatedNodeName": "a"}))), &[], [NOW]),
        ["WaitingForNode"]
    );
}

#[test]
fn autoscalers_promise_holds_for_a_quarter_of_an_hour_unless_it_is_taken_back() {
    let promise = ("TriggeredScaleUp", "pod triggered scale-up", 200);
    assert_eq!(over_time(unscheduled(), &[promise], [1099, 1100]), ["WaitingForNode", "Unschedulable"]);
    assert_eq!(over_time(unscheduled(), &[promise, ("NotTriggerScaleUp", "", 300)], [400]), ["Unschedulable"]);
}

#[test]
fn silent_scheduler_is_a_cause_after_a_minute() {
    let ignored = json!({"spec": {"nodeName": "", "schedulerName": "volcano"}, "status": {"phase": "Pending"}});
    assert_eq!(over_time(ignored, &[], [159, 160]), ["RollingOut", "Unschedulable"]);
}

#[test]
fn failed_mount_is_history_once_an_image_is_pulled() {
    let creating = || waiting("ContainerCreating", "");
    let failure = ("FailedMount", "timed out", 200);
    assert_eq!(over_time(creating(), &[failure, ("Pulling", "", 150)], [NOW]), ["VolumeNotReady"]);
    assert_eq!(over_time(creating(), &[failure, ("Pulling", "", 250)], [NOW]), ["RollingOut"]);
}

#[test]
fn readiness_gate_is_a_cause_after_five_minutes() {
    let conditions = json!([{"type": "ContainersReady", "status": "True", "lastTransitionTime": time(200)}]);
    let gated = container(json!({"ready": true, "state": running(200)}))
        .with(json!({"spec": {"readinessGates": [{"conditionType": "lb"}]}, "status": {"conditions": conditions}}));
    assert_eq!(over_time(gated, &[], [499, 500]), ["RollingOut", "ReadinessGate"]);
}

#[test]
fn clean_exit_after_a_long_run_is_no_crash() {
    let after = |exit| container(json!({"restartCount": 1, "state": exit}));
    assert_eq!(over_time(after(exit(0, 100, 900)), &[], [NOW]), ["RollingOut"]);
    assert_eq!(over_time(after(exit(0, 890, 900)), &[], [NOW]), ["CrashLoop"]);
}

#[test]
fn run_of_over_a_minute_is_a_loop_only_when_a_probe_ended_it() {
    let again = || container(json!({"restartCount": 2, "state": running(980), "lastState": exit(137, 900, 970)}));
    let kill = ("Killing", "Container app failed startup probe, will be restarted", 969);
    assert_eq!(over_time(again(), &[], [NOW]), ["RollingOut"]);
    assert_eq!(over_time(again(), &[kill], [NOW, 1060]), ["CrashLoop", "RollingOut"]);
    let gracefully = container(json!({"restartCount": 2, "state": running(980), "lastState": exit(0, 900, 970)}));
    assert_eq!(over_time(gracefully, &[(kill.0, kill.1, 800)], [NOW]), ["CrashLoop"]);
}

#[test]
fn one_eviction_is_routine_and_two_are_a_cause() {
    let set = workload(Kind::DAEMON_SET);
    let evicted = |name| {
        pod(name, &set, 2).with(status(json!({"phase": "Failed", "reason": "Evicted", "message": "low on memory"})))
    };
    assert_eq!(verdict_at(200, &set, &[evicted("a")]).reason, "RollingOut");
    let twice = [evicted("a"), evicted("b")];
    assert_eq!([200, 700].map(|second| verdict_at(second, &set, &twice).reason), ["PodRejected", "RollingOut"]);
}

#[test]
fn refused_pod_is_history_once_its_successor_is_queued() {
    let set = workload(Kind::DAEMON_SET);
    let refused = pod("a", &set, 2).with(status(json!({"phase": "Failed", "reason": "OutOfcpu", "message": "full"})));
    let gated =
        json!({"spec": {"nodeName": "", "schedulingGates": [{"name": "kueue"}]}, "status": {"phase": "Pending"}});
    assert_eq!(verdict_at(200, &set, std::slice::from_ref(&refused)).reason, "PodRejected");
    assert_eq!(verdict_at(200, &set, &[refused, pod("b", &set, 2).with(gated)]).reason, "Queued");
}

#[test]
fn pod_on_a_silent_node_is_a_cause_that_names_the_node() {
    let set = workload(Kind::STATEFUL_SET).with(status(json!({"replicas": 1})));
    let marked = container(json!({"ready": true, "state": running(200)})).with(condition("Ready", "False", "", ""));
    let lost = pod("web-0", &set, 2)
        .with(marked)
        .with(json!({"spec": {"nodeName": "rack-7"}, "status": {"phase": "Running"}}));
    let verdict = verdict_at(NOW, &set, &[lost]);
    assert!(verdict.reason == "NodeLost" && verdict.message.contains("rack-7"), "{verdict:?}");
}

#[test]
fn pod_is_about_to_make_room_until_a_minute_after_its_grace_period() {
    let set = workload(Kind::STATEFUL_SET).with(status(json!({"replicas": 2})));
    let leaving = pod("web-1", &set, 2).with(json!({"metadata": {"deletionTimestamp": time(300)}}));
    let pods = [pod("web-0", &set, 2).with(unscheduled()), leaving];
    assert_eq!([359, 360].map(|second| verdict_at(second, &set, &pods).reason), ["RollingOut", "Unschedulable"]);
}
