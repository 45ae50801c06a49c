//! What counts as stranded, from the objects as the API server sends them.

use super::*;
use crate::cluster::fake::FakeServer;
use crate::cluster::{Delivery, RawObject};
use crate::fleet::status::{self, Publication};
use crate::operator::reconcile::controller::Queue;
use crate::test_support::{Value, json, noon};

const GOOD: &str = "busybox:1";
const BAD: &str = "missing:1";

fn at(second: i64) -> Timestamp {
    noon() + SignedDuration::from_secs(second)
}

fn patched(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

/// The policy `logs`, which adds a sidecar, as it is stored once it is accepted.
fn logs(image: &str, more: Value) -> Value {
    let spec =
        json!({"namespaces": ["shop"], "template": {"spec": {"containers": [{"name": "ship", "image": image}]}}});
    let metadata = json!({"name": "logs", "uid": "logs", "generation": 1});
    let stored = patched(json!({"metadata": metadata, "spec": spec}), more);
    let resource: PodDefaults = serde_json::from_value(stored.clone()).unwrap();
    let accepted = AcceptedPolicy::accept(&resource).unwrap();
    patched(stored, json!({"status": status::accepted(&resource, &accepted, noon())}))
}

fn spec(fields: Value) -> Value {
    json!({"spec": fields})
}

fn bad_revision() -> String {
    logs(BAD, json!({}))["status"]["revision"].as_str().unwrap().to_owned()
}

fn waiting(name: &str, reason: &str) -> Value {
    json!({"name": name, "state": {"waiting": {"reason": reason}}})
}

fn owned_by(kind: &str, name: &str) -> Value {
    let api_version = if kind == "Job" { "batch/v1" } else { "apps/v1" };
    let owner = json!({"apiVersion": api_version, "kind": kind, "name": name, "uid": name, "controller": true});
    json!({"metadata": {"ownerReferences": [owner]}})
}

fn recording(policy: &str, mark: &str) -> Value {
    let record = format!("{policy}={}{mark};added=containers/ship:{policy}", bad_revision());
    json!({"metadata": {"annotations": {"podtailor.dev/applied": record}}})
}

fn named(name: &str) -> Value {
    json!({"metadata": {"namespace": "shop", "name": name, "uid": name, "creationTimestamp": noon()}})
}

/// A pod of the StatefulSet `db` that cannot pull the bad revision's sidecar.
fn stuck() -> Value {
    let status = json!({"phase": "Pending", "containerStatuses": [waiting("ship", "ImagePullBackOff")]});
    let rest = json!({"metadata": {"resourceVersion": "5"}, "spec": {"nodeName": "node"}, "status": status});
    [owned_by("StatefulSet", "db"), recording("logs", ""), rest].into_iter().fold(named("db-0"), patched)
}

fn crashing(containers: &[&str]) -> Value {
    let statuses = Vec::from_iter(containers.iter().map(|name| waiting(name, "CrashLoopBackOff")));
    patched(stuck(), json!({"status": {"phase": "Running", "containerStatuses": statuses}}))
}

struct Scene {
    server: FakeServer,
    healer: Healer,
}

impl Scene {
    /// A leader that began an hour before the pod was made.
    fn new(pod: Value) -> Self {
        let (server, context) = Context::fake();
        let workloads = &context.cache.workloads;
        context.fill(&*context.cache.namespaces, 1, &[json!({"metadata": {"name": "shop"}})]);
        context.fill(&**workloads.of(Kind::STATEFUL_SET).unwrap(), 1, &[named("db")]);
        context.fill(&*workloads.pods, 5, &[pod]);
        let configurations = Configurations::new(&context, &Queue::default());
        Self { server, healer: Healer::new(context, configurations, at(-3600)) }
    }

    /// A pod that got the bad revision while this leader had it in force.
    fn after_the_bad_edit(pod: Value) -> Self {
        let mut scene = Self::new(pod);
        scene.set_policies(&[logs(BAD, json!({}))], -60);
        scene
    }

    fn set_policies(&mut self, policies: &[Value], second: i64) {
        let context = self.healer.context.clone();
        context.fill(&*context.cache.policies, 1, policies);
        self.healer.observe(at(second));
        self.report(&Publication::default());
    }

    fn report(&self, report: &Publication) {
        for policy in self.healer.observed.all() {
            self.healer.configurations.reports.put(policy, report.clone(), Duration::ZERO);
        }
    }

    fn add(&self, kind: Kind, object: Value) {
        let workloads = &self.healer.context.cache.workloads;
        workloads.watch(kind).unwrap().sink().put(&RawObject::read(&object.to_string()).unwrap(), Delivery::Watch);
    }

    fn plan(&self) -> Vec<Deletion> {
        self.healer.plan(self.healer.context.cache.workloads.pods.all(), at(100))
    }

    fn heals(&self) -> bool {
        !self.plan().is_empty()
    }
}

fn heals_after_a_deletion(pod: Value, others: &[(Kind, Value)]) -> bool {
    let mut scene = Scene::after_the_bad_edit(pod);
    others.iter().for_each(|(kind, object)| scene.add(*kind, object.clone()));
    scene.set_policies(&[], 10);
    scene.heals()
}

/// The bad edit, staged beside the good spec.
fn staged(percent: u32, halt: Option<&str>) -> Value {
    let rollout = json!({"settledSpec": logs(GOOD, json!({}))["status"]["acceptedSpec"], "halt": halt});
    patched(logs(BAD, spec(json!({"rollout": {"percent": percent}}))), json!({"status": {"rollout": rollout}}))
}

#[tokio::test]
async fn revision_is_withdrawn_only_when_a_new_pod_would_not_get_it() {
    let bad = || logs(BAD, json!({}));
    let good = || logs(GOOD, json!({}));
    let off = json!({"webhook": {"enabled": false}});
    let suspended = json!({"suspend": true});
    let cases = [
        ("unchanged", bad(), false),
        ("reverted", good(), true),
        ("switched off", patched(bad(), spec(off.clone())), true),
        ("being deleted", patched(bad(), json!({"metadata": {"deletionTimestamp": noon()}})), true),
        ("another namespace", logs(BAD, spec(json!({"namespaces": ["lab"]}))), true),
        ("other pods", logs(BAD, spec(json!({"selector": {"matchLabels": {"app": "web"}}}))), true),
        ("a wider scope", logs(BAD, spec(json!({"namespaces": ["shop", "lab"]}))), false),
        ("the revert is not accepted yet", patched(bad(), spec(good()["spec"].take())), false),
        ("restored without its status", patched(good(), json!({"status": null})), false),
        ("of a later release", patched(good(), json!({"status": {"acceptedSpec": {"onTuesdays": true}}})), false),
        ("reverted and suspended", patched(good(), spec(suspended.clone())), false),
        ("suspended and switched off", patched(bad(), spec(patched(off, suspended))), true),
        ("in the share", staged(100, None), false),
        ("outside the share", staged(0, None), true),
        ("halted", staged(100, Some("it broke")), true),
    ];
    for (name, policy, heals) in cases {
        let mut scene = Scene::after_the_bad_edit(stuck());
        scene.set_policies(&[policy], 10);
        assert_eq!(scene.heals(), heals, "{name}");
    }
}

#[tokio::test]
async fn policy_counts_as_deleted_only_while_its_kind_is_watched() {
    for (policy, of_kind) in [("logs", 0), ("shop/logs", 1)] {
        let mut scene = Scene::new(patched(stuck(), recording(policy, "")));
        let context = scene.healer.context.clone();
        scene.healer = Healer::new(context.clone(), scene.healer.configurations.clone(), at(10));
        let stores = context.cache.policy_stores();
        context.fill(&**stores[1 - of_kind], 1, &[]);
        assert!(!scene.heals(), "{policy} has not been listed");
        context.fill(&**stores[of_kind], 1, &[]);
        assert!(scene.heals(), "{policy} went before this leader began");
        stores[of_kind].set_state(WatchState::Unreachable("no route".into()));
        assert!(!scene.heals(), "{policy} may have come back");
    }
}

#[tokio::test]
async fn pod_that_is_restored_before_its_policy_stays() {
    let mut scene = Scene::new(stuck());
    scene.set_policies(&[], 10);
    assert!(!scene.heals());
}

#[tokio::test]
async fn successor_with_the_same_record_stays_also_once_the_policy_is_forgotten() {
    let mut scene = Scene::after_the_bad_edit(patched(stuck(), json!({"metadata": {"creationTimestamp": at(13)}})));
    scene.set_policies(&[], 10);
    assert!(!scene.heals());
    scene.healer.withdrawals.forget_unused(&[], at(50));
    assert!(!scene.heals());
}

#[tokio::test]
async fn deleted_policy_is_remembered_while_a_pod_has_it() {
    let mut scene = Scene::after_the_bad_edit(stuck());
    scene.set_policies(&[], 10);
    scene.healer.withdrawals.forget_unused(&scene.healer.context.cache.workloads.pods.all(), at(50));
    assert!(scene.heals());
    scene.healer.withdrawals.forget_unused(&[], at(50));
    assert!(!scene.heals());
}

#[tokio::test]
async fn pod_is_judged_by_its_cause_and_its_controller() {
    let marked = |revision: &str| {
        let mark = json!({"podtailor.dev/restarted": format!("logs={revision} after generation 1")});
        patched(crashing(&["app"]), json!({"metadata": {"annotations": mark}}))
    };
    let with = |patch| patched(stuck(), patch);
    let cases = [
        ("pending", stuck(), true),
        ("a copy", with(recording("logs", "+copy")), true),
        ("never given", with(recording("logs", "+not")), false),
        ("starting", with(json!({"status": {"containerStatuses": [waiting("ship", "ContainerCreating")]}})), false),
        ("ready", with(json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}})), false),
        ("finished", with(json!({"status": {"phase": "Failed"}})), false),
        ("the sidecar crashes", crashing(&["ship"]), true),
        ("the application crashes with it", crashing(&["app", "ship"]), true),
        ("only the application crashes", crashing(&["app"]), false),
        ("restarted for the revision", marked(&bad_revision()), true),
        ("restarted for another", marked("0123456789"), false),
        ("a Job's", with(owned_by("Job", "db")), false),
        ("its controller is gone", with(owned_by("StatefulSet", "other")), false),
        ("it has no controller", with(json!({"metadata": {"ownerReferences": null}})), false),
    ];
    for (name, pod, heals) in cases {
        assert_eq!(heals_after_a_deletion(pod, &[]), heals, "{name}");
    }
}

#[tokio::test]
async fn mark_on_the_workload_counts_for_a_pod_of_its_earlier_template() {
    let heals = [bad_revision(), "0123456789".to_owned()].map(|revision| {
        let mark =
            json!({"metadata": {"annotations": {"podtailor.dev/restarted": format!("logs={revision} at noon")}}});
        let db = patched(named("db"), spec(json!({"template": mark})));
        heals_after_a_deletion(crashing(&["app"]), &[(Kind::STATEFUL_SET, db)])
    });
    assert_eq!(heals, [true, false]);
}

#[tokio::test]
async fn workload_decides_whether_its_pod_may_go() {
    let exempt = || json!({"metadata": {"annotations": {"podtailor.dev/restart": "false"}}});
    let db = |patch| vec![(Kind::STATEFUL_SET, patched(named("db"), patch))];
    let on_delete = |revision: &str| {
        let status = json!({"observedGeneration": 1, "updateRevision": revision});
        db(json!({"spec": {"updateStrategy": {"type": "OnDelete"}}, "status": status}))
    };
    let pod = patched(stuck(), json!({"metadata": {"labels": {"controller-revision-hash": "one"}}}));
    for (name, objects, heals) in [
        ("exempt", db(exempt()), false),
        ("being deleted", db(json!({"metadata": {"deletionTimestamp": noon()}})), false),
        ("made again under its name", db(json!({"metadata": {"uid": "other"}})), false),
        ("OnDelete", on_delete("one"), true),
        ("OnDelete with a template that waits", on_delete("two"), false),
    ] {
        assert_eq!(heals_after_a_deletion(pod.clone(), &objects), heals, "{name}");
    }

    let set = |patch| (Kind::REPLICA_SET, patched(named("web-1"), patch));
    let web = |patch| vec![set(owned_by("Deployment", "web")), (Kind::DEPLOYMENT, patched(named("web"), patch))];
    for (name, objects, heals) in [
        ("a Deployment", web(json!({})), true),
        ("an exempt Deployment", web(exempt()), false),
        ("a Deployment that is gone", vec![set(owned_by("Deployment", "web"))], false),
        ("another controller's ReplicaSet", vec![set(owned_by("Rollout", "web"))], true),
        ("an exempt ReplicaSet", vec![set(spec(json!({"template": exempt()})))], false),
    ] {
        assert_eq!(
            heals_after_a_deletion(patched(stuck(), owned_by("ReplicaSet", "web-1")), &objects),
            heals,
            "{name}"
        );
    }
}

#[tokio::test]
async fn sidecar_that_has_only_just_failed_a_probe_is_given_a_moment() {
    let failure = json!({"type": "Warning", "reason": "Unhealthy", "message": "Readiness probe failed", "lastTimestamp": at(95),
        "involvedObject": {"kind": "Pod", "name": "db-0", "uid": "db-0", "fieldPath": "spec.containers{ship}"}});
    let events = [(Kind::EVENT, patched(named("event"), failure))];
    let heals = [90, 91].map(|second| {
        let unready = json!({"type": "Ready", "status": "False", "lastTransitionTime": at(second)});
        let ship = json!({"name": "ship", "state": {"running": {"startedAt": noon()}}});
        let status = json!({"status": {"phase": "Running", "conditions": [unready], "containerStatuses": [ship]}});
        heals_after_a_deletion(patched(stuck(), status), &events)
    });
    assert_eq!(heals, [true, false]);
}

#[tokio::test]
async fn halt_is_remembered_through_a_revert_and_a_deletion_but_not_a_retry() {
    let mut scene = Scene::after_the_bad_edit(crashing(&["app"]));
    for policies in [vec![staged(100, Some("it broke"))], vec![logs(GOOD, json!({}))], vec![]] {
        scene.set_policies(&policies, 10);
        assert!(scene.heals(), "{policies:?}");
    }
    scene.set_policies(&[staged(0, None)], 20);
    assert!(!scene.heals());
}

#[tokio::test]
async fn nothing_goes_while_the_webhook_is_not_reached() {
    let mut scene = Scene::after_the_bad_edit(stuck());
    scene.set_policies(&[logs(GOOD, json!({}))], 10);
    scene.report(&Publication { unreachable: Some("no route".into()), ..Publication::default() });
    assert!(!scene.heals());
}

#[tokio::test]
async fn deletion_names_the_version_that_was_judged_and_only_a_success_counts() {
    for (code, counted, is_tried_again) in [(200, true, false), (409, false, true), (403, false, false)] {
        let mut scene = Scene::after_the_bad_edit(crashing(&["ship"]));
        let second = json!({"metadata": {"name": "db-1", "uid": "db-1", "resourceVersion": "6"}});
        scene.add(Kind::POD, patched(crashing(&["ship"]), second));
        scene.set_policies(&[], 10);
        let planned = scene.plan();
        let answer = async {
            let call = scene.server.expect("DELETE /namespaces/shop/pods/db-0").await;
            assert_eq!(call.body["preconditions"], json!({"uid": "db-0", "resourceVersion": "5"}));
            let leaving = json!({"metadata": {"resourceVersion": "7", "deletionTimestamp": at(130)}});
            if code == 200 { call.reply(&patched(crashing(&["ship"]), leaving)) } else { call.refuse(code) }
        };
        let (pause, ()) = tokio::join!(scene.healer.delete_all(&planned), answer);
        assert_eq!(pause.is_zero(), code != 403, "{code}");
        let metrics = scene.healer.context.metrics.render().unwrap();
        assert_eq!(metrics.contains("podtailor_policy_healed_total{policy=\"logs\"} 1"), counted, "{code}");
        let next = Vec::from_iter(scene.plan().iter().map(|(it, _)| it.pod.meta.name.to_string()));
        assert_eq!(next.contains(&"db-0".to_owned()), is_tried_again, "{code}");
        assert_eq!(next.is_empty(), counted, "the second pod waits only while the first is leaving");
    }
}
