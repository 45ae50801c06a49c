use super::ReadyState::{Failed, Progressing, Ready};
use super::*;

const INVALID: &str = "Pod \"web-0\" is invalid: spec.containers[0].image: Required value";
const QUOTA: &str = "pods \"web-0\" is forbidden: exceeded quota: team";
const REPELLED: &str = "0/1 nodes are available: 1 node(s) didn't satisfy existing pods anti-affinity rules.";

fn unscheduled(message: &str) -> Value {
    condition("PodScheduled", "False", "Unschedulable", message).with(json!({"spec": {"nodeName": ""}}))
}

/// A StatefulSet's one pod, after a patch, and a warning about it.
fn with_pod(patch: Value, warning: Option<(&str, &str, i64)>) -> Verdict {
    let set = workload(Kind::STATEFUL_SET).with(status(json!({"replicas": 1})));
    let pod = pod("web-0", &set, 2).with(patch);
    let event = warning.map(|(reason, message, second)| event(&pod, reason, message, second));
    verdict(&set, &[pod].into_iter().chain(event).collect::<Vec<_>>())
}

#[test]
fn each_trouble_of_a_pod_has_its_reason_and_quotes_kubernetes() {
    let creating = || waiting("ContainerCreating", "");
    let start_error = json!({"terminated": {"exitCode": 128, "reason": "StartError", "message": "words"}});
    let backing_off = json!({"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": start_error});
    let no_sandbox = creating().with(condition("PodReadyToStartContainers", "False", "", ""));
    for (reason, patch, warning) in [
        ("InvalidImageName", waiting("InvalidImageName", "words"), None),
        ("VolumeNotReady", unscheduled("persistentvolumeclaim \"words\" not found"), None),
        ("VolumeNotReady", creating(), Some("FailedMount")),
        ("VolumeNotReady", creating(), Some("FailedMapVolume")),
        ("VolumeNotReady", creating(), Some("FailedAttachVolume")),
        ("Unschedulable", unscheduled("words"), None),
        ("SandboxFailed", no_sandbox, Some("FailedCreatePodSandBox")),
        ("ImagePullFailed", waiting("ErrImageNeverPull", "words"), Some("FailedMount")),
        ("ContainerConfigError", waiting("CreateContainerConfigError", "words"), None),
        ("ContainerConfigError", waiting("PreCreateHookError", "words"), None),
        ("ContainerConfigError", waiting("PreStartHookError", "words"), None),
        ("ContainerConfigError", container(backing_off), None),
        ("ProbeFailed", container(json!({"state": running(200)})), Some("Unhealthy")),
    ] {
        let verdict = with_pod(patch, warning.map(|warning| (warning, "\u{1b}words\n", 300)));
        assert_eq!(verdict.reason, reason);
        assert_eq!(verdict.state, if reason == "InvalidImageName" { Failed } else { Progressing });
        assert!(verdict.message.contains("pod web-0") && verdict.message.contains("words"), "{}", verdict.message);
        assert!(!verdict.message.contains(char::is_control));
    }
}

#[test]
fn taints_that_the_scheduler_leaves_unnamed_are_read_from_the_nodes() {
    let set = workload(Kind::STATEFUL_SET).with(status(json!({"replicas": 1})));
    let message = |words: &str, tolerations: Value, nodes: &[Value]| {
        let pod = pod("web-0", &set, 2).with(unscheduled(words)).with(json!({"spec": {"tolerations": tolerations}}));
        assert_judged(&set, &[nodes, &[pod]].concat(), Progressing, "Unschedulable").message
    };
    let node = |taints: Value| json!({"kind": "Node", "spec": {"taints": taints}});
    let gpu = json!({"key": "gpu", "value": "a100", "effect": "NoSchedule"});
    let others = json!([gpu, {"key": "dying", "effect": "NoExecute"}, {"key": "busy", "effect": "PreferNoSchedule"}]);
    let nodes = [node(json!([gpu])), node(others)];
    let unnamed = "2 node(s) had untolerated taint(s)";
    for (tolerations, words) in [
        (json!(null), "tolerate dying:NoExecute, gpu=a100:NoSchedule): 2 node(s)"),
        (json!([{"key": "gpu", "value": "t4"}, {"key": "dying"}]), "tolerate gpu=a100:NoSchedule)"),
        (json!([{"key": "gpu", "value": "a100"}]), "tolerate dying:NoExecute)"),
        (json!([{"operator": "Exists", "effect": "NoSchedule"}]), "tolerate dying:NoExecute)"),
    ] {
        let message = message(unnamed, tolerations, &nodes);
        assert!(message.contains(words), "{message}");
    }
    assert!(message(unnamed, json!([]), &[]).contains("kubectl get nodes"));
    let many = node((0..7).map(|key| json!({"key": key.to_string(), "effect": "NoSchedule"})).collect());
    assert!(message(unnamed, json!([]), &[many]).contains("4:NoSchedule, and 2 more)"));
    let named = "1 node(s) had untolerated taint {gpu: a100}";
    assert_eq!(message(named, json!([]), &nodes), format!("pod web-0 cannot be scheduled: {named}"));
}

#[test]
fn warnings_that_are_history_or_normal_are_no_cause() {
    let started = || container(json!({"state": running(200)}));
    for warning in [
        ("Unhealthy", "Readiness probe failed", 199),
        ("Unhealthy", "Startup probe failed", 300),
        ("FailedMount", "not found", 150),
        ("FailedCreatePodSandBox", "no network", 150),
    ] {
        assert_eq!(with_pod(started(), Some(warning)).reason, "RollingOut", "{warning:?}");
    }
}

#[test]
fn image_pull_message_holds_still_between_tries() {
    for reason in ["ErrImagePull", "RegistryUnavailable", "SignatureValidationFailed"] {
        let trying = with_pod(waiting(reason, "not found"), None);
        let backing_off = format!("Back-off pulling image \"web:2\": {reason}: not found");
        assert_eq!(trying.message, "container app of pod web-0 cannot pull web:2: not found");
        assert_eq!(trying, with_pod(waiting("ImagePullBackOff", &backing_off), None));
    }
}

#[test]
fn crash_loop_holds_through_the_whole_cycle() {
    for (restarts, state) in
        [(1, exit(3, 990, 995)), (1, json!({"waiting": {"reason": "CrashLoopBackOff"}})), (2, running(999))]
    {
        let patch = container(json!({"restartCount": restarts, "state": state, "lastState": exit(3, 980, 985)}));
        assert_eq!(with_pod(patch, None).message, "container app of pod web-0 keeps exiting: exit code 3");
    }
}

#[test]
fn available_crash_loop_is_ready_only_once_it_has_outlived_its_last_run() {
    let set = workload(Kind::DAEMON_SET).with(status(json!({"numberAvailable": 1, "updatedNumberScheduled": 1})));
    let restarted = |restarts, last_start| {
        let fields = json!({"restartCount": restarts, "state": running(500), "lastState": exit(0, last_start, 490)});
        [pod("web-a", &set, 2).with(container(fields))]
    };
    let looping = verdict_at(515, &set, &restarted(2, 484));
    assert_eq!((looping.state, &*looping.reason, looping.changes_at), (Progressing, "CrashLoop", Some(time(516))));
    assert_eq!(verdict_at(516, &set, &restarted(2, 484)).state, Ready);
    assert_eq!(verdict_at(501, &set, &restarted(1, 484)).state, Ready);
    assert_eq!(verdict_at(501, &set, &restarted(2, 430)).state, Ready);
}

#[test]
fn crash_loop_says_when_memory_ran_out() {
    let killed = exit(137, 200, 210).with(json!({"terminated": {"reason": "OOMKilled"}}));
    let verdict = with_pod(container(json!({"restartCount": 1, "state": killed})), None);
    assert_eq!(verdict.message, "container app of pod web-0 keeps exiting: OOMKilled, exit code 137");
}

#[test]
fn init_container_that_succeeded_at_last_is_no_crash_loop() {
    let done = json!({"name": "init", "restartCount": 3, "state": exit(0, 990, 995), "lastState": exit(1, 980, 985)});
    assert_eq!(with_pod(status(json!({"initContainerStatuses": [done]})), None).reason, "RollingOut");
}

#[test]
fn refused_pod_is_final_only_when_validation_refused_it() {
    for kind in [Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB] {
        let owner = workload(kind);
        let refused = |message| [event(&owner, "FailedCreate", message, 200)];
        assert!(assert_judged(&owner, &refused(INVALID), Failed, "InvalidPod").rests_on_event());
        let workload = Workload::deserialize(&owner).unwrap();
        let blind = Evidence { pods_are_hidden: true, ..evidence(&workload, &refused(INVALID)) };
        let verdict = judge(&workload, &blind, time(NOW));
        assert_eq!((verdict.state, &*verdict.reason), (Progressing, "FailedCreate"));
        assert_judged(&owner, &refused(QUOTA), Progressing, "FailedCreate");
        assert_judged(
            &owner,
            &refused("webhook denied the request: Pod \"a\" is invalid"),
            Progressing,
            "FailedCreate",
        );
    }
}

#[test]
fn refusal_is_history_after_a_new_pod_a_new_template_or_a_new_object() {
    let set = workload(Kind::STATEFUL_SET).with(json!({"spec": {"replicas": 2}}));
    let refused = event(&set, "FailedCreate", INVALID, 200);
    let created =
        |revision, second| pod("web-0", &set, revision).with(json!({"metadata": {"creationTimestamp": time(second)}}));
    assert_judged(&set, &[refused.clone(), created(2, 199)], Failed, "InvalidPod");
    assert_judged(&set, &[refused.clone(), created(2, 200)], Progressing, "RollingOut");
    assert_judged(&set, &[refused.clone(), created(1, 201)], Progressing, "RollingOut");
    let write = json!({"time": time(201), "fieldsV1": {"f:spec": {"f:template": {}}}});
    for metadata in [json!({"managedFields": [write]}), json!({"uid": "another"}), json!({"generation": 3})] {
        let changed = set.clone().with(json!({"metadata": metadata}));
        assert_judged(&changed, std::slice::from_ref(&refused), Progressing, "RollingOut");
    }
}

#[test]
fn only_the_current_replica_set_can_fail_a_deployment() {
    let failure = || condition("ReplicaFailure", "True", "FailedCreate", INVALID);
    let deployment = workload(Kind::DEPLOYMENT).with(failure());
    assert!(!assert_judged(&deployment, &[replica_set(2).with(failure())], Failed, "InvalidPod").rests_on_event());
    assert_judged(&deployment, &[replica_set(1).with(failure()), replica_set(2)], Progressing, "RollingOut");
    assert_judged(&deployment, &[], Progressing, "FailedCreate");
}

/// An old pod that runs, with a patch, and a new one that the scheduler refuses.
fn blocked(old: Value, new: Value) -> Vec<Value> {
    let old = pod("old", &replica_set(1), 1).with(old);
    let new = pod("new", &replica_set(2), 2).with(new);
    vec![replica_set(1), replica_set(2), old, new]
}

fn surging() -> Value {
    workload(Kind::DEPLOYMENT).with(status(json!({"replicas": 2, "updatedReplicas": 1})))
}

fn repelling(app: &str) -> Value {
    let terms = json!([{"labelSelector": {"matchLabels": {"app": app}}}]);
    json!({"spec": {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}})
}

#[test]
fn old_pod_that_keeps_the_new_one_out_is_a_deadlock() {
    let port = || json!({"spec": {"containers": [{"ports": [{"containerPort": 80, "hostPort": 8080}]}]}});
    for (related, needs_a_new_pod) in [
        (blocked(repelling("web"), unscheduled(REPELLED)), true),
        (blocked(json!({}), unscheduled(REPELLED).with(repelling("web"))), false),
        (blocked(port(), unscheduled("1 node(s) didn't have free ports").with(port())), false),
    ] {
        let message = assert_judged(&surging(), &related, Progressing, "RolloutDeadlock").message;
        assert!(message.contains("set maxUnavailable: 1"), "{message}");
        assert_eq!(message.contains("delete the new pod"), needs_a_new_pod, "{message}");
    }
}

#[test]
fn old_pod_that_holds_a_volume_is_a_deadlock_in_either_wording() {
    for start in ["Multi-Attach error", "Waiting for detach"] {
        let mut related = blocked(json!({}), waiting("ContainerCreating", ""));
        let mut pods = related.iter().filter(|object| object["kind"] == "Pod");
        let old = pods.next().unwrap()["metadata"]["name"].as_str().unwrap();
        let new = pods.next().unwrap();
        let words = format!("{start} for volume \"pvc-1\" Volume is already used by pod(s) another, {old}");
        related.push(event(new, "FailedAttachVolume", &words, NOW - 1));
        let message = assert_judged(&surging(), &related, Progressing, "RolloutDeadlock").message;
        assert!(message.contains("holding its volume on another node"), "{message}");
    }
}

#[test]
fn disk_gets_a_minute_to_leave_a_pod_that_is_gone() {
    let words = "Waiting for detach for volume \"pvc-1\" Volume is already exclusively attached to one node";
    for (since, reason) in [(NOW - 59, "RollingOut"), (NOW - 60, "VolumeNotReady")] {
        assert_eq!(
            with_pod(waiting("ContainerCreating", ""), Some(("FailedAttachVolume", words, since))).reason,
            reason
        );
    }
}

#[test]
fn it_is_no_deadlock_when_another_pod_blocks_or_the_old_one_can_go() {
    let by_another = blocked(repelling("db"), unscheduled(REPELLED).with(repelling("db")));
    assert_judged(&surging(), &by_another, Progressing, "Unschedulable");

    let mut related = blocked(repelling("web"), unscheduled(REPELLED));
    let lenient = surging().with(json!({"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": "100%"}}}}));
    assert_judged(&lenient, &related, Progressing, "Unschedulable");
    related.push(pod("starting", &replica_set(2), 2));
    assert_judged(&surging(), &related, Progressing, "RollingOut");

    let leaving = blocked(repelling("web").with(deleting()), unscheduled(REPELLED));
    assert_judged(&surging(), &leaving, Progressing, "RollingOut");
}

#[test]
fn broken_old_pod_is_a_cause_only_where_nothing_will_replace_it() {
    let broken = |name, owner: &Value| [pod(name, owner, 1).with(waiting("InvalidImageName", "bad"))];
    let set = workload(Kind::STATEFUL_SET);
    let stuck = assert_judged(&set, &broken("web-0", &set), Progressing, "StuckOnOldPod");
    assert!(stuck.message.starts_with("delete pod web-0"));
    let partitioned = set.clone().with(json!({"spec": {"updateStrategy": {"rollingUpdate": {"partition": 1}}}}));
    assert_judged(&partitioned, &broken("web-0", &set), Failed, "InvalidImageName");

    let daemons = workload(Kind::DAEMON_SET);
    assert_judged(&daemons, &broken("web-a", &daemons), Progressing, "RollingOut");
    let on_delete = daemons.clone().with(json!({"spec": {"updateStrategy": {"type": "OnDelete"}}}));
    assert_judged(&on_delete, &broken("web-a", &daemons), Progressing, "StuckOnOldPod");
}

#[test]
fn stateful_set_that_is_replacing_its_broken_pods_is_not_stuck() {
    let set = workload(Kind::STATEFUL_SET).with(json!({"spec": {"replicas": 2}}));
    let broken = |name| pod(name, &set, 1).with(waiting("ErrImagePull", "not found"));
    assert_judged(&set, &[broken("web-0"), broken("web-1").with(deleting())], Progressing, "RollingOut");

    let related = [broken("web-0"), pod("web-1", &set, 2).with(condition("Ready", "True", "", ""))];
    let settling = |available| {
        let counts = json!({"readyReplicas": 1, "availableReplicas": available});
        set.clone().with(json!({"spec": {"minReadySeconds": 30}, "status": counts}))
    };
    assert_judged(&settling(0), &related, Progressing, "RollingOut");
    assert_judged(&settling(1), &related, Progressing, "StuckOnOldPod");
}

#[test]
fn failed_mount_is_history_once_the_kubelet_has_turned_to_the_sandbox() {
    let set = workload(Kind::STATEFUL_SET).with(status(json!({"replicas": 1})));
    let creating = |has_sandbox| {
        let sandbox = condition("PodReadyToStartContainers", has_sandbox, "", "");
        pod("web-0", &set, 2).with(waiting("ContainerCreating", "")).with(sandbox)
    };
    let warning = |reason, second| event(&creating("False"), reason, "words", second);
    let mount = || warning("FailedMount", 200);
    assert_judged(&set, &[creating("True"), mount()], Progressing, "RollingOut");
    for (second, reason) in [(199, "VolumeNotReady"), (201, "SandboxFailed")] {
        let related = [creating("False"), mount(), warning("FailedCreatePodSandBox", second)];
        assert_judged(&set, &related, Progressing, reason);
    }
}
