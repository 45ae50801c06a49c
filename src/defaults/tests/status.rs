use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;

use super::*;
use crate::api::{Kind, conditions};
use crate::defaults::census::{Census, Scope};
use crate::defaults::status::{self, Publication};
use crate::inventory::{Pod, Workload};
use crate::readiness::{State, Verdict};

const WEB: &str = "{namespaces: [shop], selector: {matchLabels: {app: web}}}";

fn noon() -> Timestamp {
    "2026-01-01T12:00:00Z".parse().unwrap()
}

fn census(count: impl FnOnce(&mut Census, Scope<'_>)) -> Census {
    let (policies, mut census) = (policy_set([policy("web", WEB)]), Census::default());
    count(&mut census, Scope { policy: &policies.all()[0], policies: &policies, namespace: shop(), accepted: noon() });
    census
}

fn job(name: &str, ended: &str) -> Workload {
    let job = json!({
        "metadata": {"name": name, "namespace": "shop"},
        "spec": {"template": {"metadata": {"labels": {"app": "web"}}}},
        "status": {"conditions": [{"type": "Failed", "status": "True", "lastTransitionTime": ended}]},
    });
    Workload::read(Kind::JOB, &job).unwrap()
}

#[test]
fn only_unfinished_pods_in_scope_are_counted() {
    let census = census(|census, scope| {
        let current = format!("web={}", scope.policy.revision());
        let rows = [("web", &*current, "Running"), ("web", "web=old", "Pending"), ("web", "", "Running")];
        for (app, record, phase) in rows.into_iter().chain([("web", "", "Succeeded"), ("db", "", "Running")]) {
            let metadata = json!({"labels": {"app": app}, "annotations": {"podtailor.dev/applied": record}});
            census.count_pod(
                scope,
                &Pod::deserialize(json!({"metadata": metadata, "status": {"phase": phase}})).unwrap(),
            );
        }
    });
    assert_eq!((census.pods.matched, census.pods.current, census.pods.outdated), (3, 1, 2));
}

#[test]
fn five_unhealthy_workloads_are_named_and_jobs_that_ended_earlier_do_not_count() {
    let failed = || Verdict::new(State::Failed, "BackoffLimitExceeded", "exit code 1");
    let census = census(|census, scope| {
        census.count_workload(scope, &job("old", "2026-01-01T11:59:59Z"), failed);
        (0..7)
            .for_each(|index| census.count_workload(scope, &job(&format!("j{index}"), "2026-01-01T12:00:00Z"), failed));
    });
    let trouble = census.trouble().unwrap();
    assert_eq!(census.workloads.unhealthy, 7);
    assert!(trouble.starts_with("Job shop/j0: BackoffLimitExceeded: exit code 1; "), "{trouble}");
    assert!(trouble.ends_with("shop/j4: BackoffLimitExceeded: exit code 1; and 2 more"), "{trouble}");
}

#[test]
fn a_bad_edit_leaves_the_accepted_generation_in_force() {
    let mut resource = resource("web", yaml(WEB));
    let first = AcceptedPolicy::accept(&resource).unwrap();
    assert_eq!(AcceptedPolicy::in_force(&resource), None);
    resource.status = Some(status::accepted(&resource, &first, noon()));

    (resource.metadata.generation, resource.spec.namespaces) = (Some(2), None);
    let refused = status::with_summary(&resource, &status::refused(&resource, "spec.namespaces: give some"), noon());
    let stalled = conditions::find(&refused.conditions, "Stalled").unwrap();
    assert_eq!(stalled.message, "spec.namespaces: give some. Generation 1 stays in force");
    resource.status = serde_json::from_value(json!(refused)).unwrap();
    assert_eq!(AcceptedPolicy::in_force(&resource), Some(first));
}

#[test]
fn matching_no_namespace_is_ready_and_says_so() {
    let (resource, summary) = (resource("web", yaml(WEB)), Publication::default().summary(&policy("web", WEB)));
    let status = status::observed(&resource, &summary, 0, &Census::default(), noon());
    let ready = conditions::find(&status.conditions, "Ready").unwrap();
    assert!(ready.status == "True" && ready.message.ends_with("but no namespace matches"), "{ready:?}");
}

#[test]
fn the_ready_message_names_what_is_ignored() {
    let policy = policy("a", "template: {spec: {hostname: null, initContainers: [{name: default-init, image: a}]}}");
    let message = Publication::default().summary(&policy).message;
    assert!(message.contains("spec.hostname: ignored") && message.contains("[0].image: ignored"), "{message}");
}

#[test]
fn the_cache_keeps_little_of_a_pod_whatever_it_holds() {
    let (long, many) = ("x".repeat(250_000), |entry: Value| vec![entry; 5000]);
    let census = census(|census, scope| {
        let record =
            format!("web={},{long},{};init=;containers={long}", scope.policy.revision(), "a=b,".repeat(50_000));
        let annotations = json!({"podtailor.dev/applied": record, "podtailor.dev/skip-policies": "a,".repeat(100_000)});
        let mut labels = Value::from_iter((0..20_000).map(|number| (format!("label-{number}"), "a")));
        labels["app"] = "web".into();
        let terms = many(json!({"labelSelector": {"matchLabels": {"app": "web"}}}));
        let pod = Pod::deserialize(json!({
            "metadata": {"labels": labels, "annotations": annotations, "ownerReferences": [{"controller": true, "uid": long}]},
            "spec": {
                "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}},
                "tolerations": many(json!({"key": "a"})),
                "containers": [{"ports": many(json!({"hostPort": 80}))}],
            },
            "status": {
                "reason": long,
                "conditions": [{"type": "PodScheduled", "status": "False"}],
                "containerStatuses": [{"image": long, "state": {"waiting": {"reason": long}}}],
            },
        }))
        .unwrap();
        let kept = format!("{pod:?}").len();
        assert!(kept < 100_000, "{kept}");
        census.count_pod(scope, &pod);
    });
    assert_eq!(census.pods.current, 1);
}

#[test]
fn stateful_set_is_in_scope_by_the_labels_that_its_controller_adds() {
    let policies = policy_set([policy("first", "selector: {matchLabels: {statefulset.kubernetes.io/pod-name: db-0}}")]);
    for (name, expected) in [("db", 1), ("cache", 0)] {
        let set = json!({"metadata": {"name": name}, "spec": {"template": {"metadata": {"labels": {"app": "a"}}}}});
        let record = Workload::read(Kind::STATEFUL_SET, &set).unwrap();
        let next_pod = crate::inventory::PodSource::new(Kind::STATEFUL_SET, set).unwrap().next_pod();
        assert_eq!(policies.matching(shop(), &(&record).into()).len(), expected);
        assert_eq!(policies.matching(shop(), &Candidate::new_pod(&next_pod)).len(), expected);
    }
}

#[test]
fn pod_that_is_being_deleted_is_not_outdated() {
    let census = census(|census, scope| {
        let metadata = json!({"labels": {"app": "web"}, "deletionTimestamp": noon()});
        let pod = Pod::deserialize(json!({"metadata": metadata})).unwrap();
        assert!(scope.policies.outdated(shop(), &pod).is_empty());
        census.count_pod(scope, &pod);
    });
    assert_eq!(census.pods.matched, 0);
}

#[test]
fn installation_is_read_from_the_lease_that_was_renewed_last() {
    let lease = |namespace: &str, excluded: &str, renewed: &str| {
        let metadata = json!({"namespace": namespace, "annotations": {"podtailor.dev/exclude-namespaces": excluded}});
        serde_json::from_value(json!({"metadata": metadata, "spec": {"holderIdentity": "a", "renewTime": renewed}}))
            .unwrap()
    };
    let leases = [lease("tailor", "mesh,vault", "2026-01-02T00:00:00Z"), lease("old", "", "2026-01-01T00:00:00Z")];
    let expected = Installation { namespace: "tailor".into(), exclude_namespaces: vec!["mesh".into(), "vault".into()] };
    assert_eq!(Installation::among(leases.into_iter()), expected);
    assert_eq!(Installation::among([].into_iter()), Installation::default());
}
