use std::sync::Arc;

use proptest::prelude::*;
use serde::Deserialize;

use super::status::WEB;
use super::*;
use crate::admission::tests::scope::{labels, selector};
use crate::api::Kind;
use crate::fleet::census::{Census, Tally};
use crate::inventory::{SlimPod, Workload};
use crate::readiness::{ReadyState, Site, Suspect, Verdict};

fn tally(count: impl FnOnce(&mut Census, &AcceptedPolicy)) -> Tally {
    let mut resource = resource("web", yaml(WEB));
    resource.status = Some(crate::fleet::status::accepted(&resource, &policy("web", WEB), noon()));
    let policy = AcceptedPolicy::in_force(&resource).unwrap();
    let mut census = Census::new(policy_set([policy.clone()]).into());
    census.set_namespace("shop", Some(shop().clone().into()));
    count(&mut census, &policy);
    census.take_changes().remove(0).1
}

fn add_pod(census: &mut Census, mut pod: SlimPod) {
    pod.meta.namespace = "shop".into();
    census.add_pods(&pod.into(), 1);
}

fn add_job(census: &mut Census, job: Workload) {
    let failed = Verdict::new(ReadyState::Failed, "BackoffLimitExceeded", "exit code 1");
    census.set_workload(Kind::JOB, &job.meta.key(), Some((job.into(), &failed)));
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
    let tally = tally(|census, policy| {
        let current = format!("web={}", policy.revision());
        let rows = [("web", &*current, "Running"), ("web", "web=old", "Pending"), ("web", "", "Running")];
        for (app, record, phase) in rows.into_iter().chain([("web", "", "Succeeded"), ("db", "", "Running")]) {
            let metadata = json!({"labels": {"app": app}, "annotations": {"podtailor.dev/applied": record}});
            add_pod(census, SlimPod::deserialize(json!({"metadata": metadata, "status": {"phase": phase}})).unwrap());
        }
    });
    assert_eq!((tally.pods.matched, tally.pods.current, tally.pods.outdated), (3, 1, 2));
}

#[test]
fn five_unhealthy_workloads_are_named_and_jobs_that_ended_earlier_do_not_count() {
    let tally = tally(|census, _| {
        add_job(census, job("old", "2026-01-01T11:59:59Z"));
        (0..7).for_each(|index| add_job(census, job(&format!("j{index}"), "2026-01-01T12:00:00Z")));
    });
    let trouble = tally.trouble().unwrap();
    assert_eq!(tally.workloads.unhealthy, 7);
    assert!(trouble.starts_with("Job shop/j0: BackoffLimitExceeded: exit code 1; "), "{trouble}");
    assert!(trouble.ends_with("shop/j4: BackoffLimitExceeded: exit code 1; and 2 more"), "{trouble}");
}

#[test]
fn workloads_that_the_policy_broke_are_named_first_and_give_the_reason() {
    let spec = "template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}";
    let mut census = Census::new(policy_set([policy("logs", spec)]).into());
    census.set_namespace("shop", Some(shop().clone().into()));
    let condition = |census: &mut Census| {
        let (policy, tally) = census.take_changes().remove(0);
        let summary = crate::fleet::status::Publication::default().summary(&policy);
        let status = crate::fleet::status::observed(&resource("logs", yaml(spec)), &summary, 1, &tally, noon());
        crate::api::conditions::find(&status.conditions, "WorkloadsHealthy").unwrap().clone()
    };
    (0..7).for_each(|index| add_job(&mut census, job(&format!("j{index}"), "2026-01-01T12:00:00Z")));
    assert_eq!(condition(&mut census).reason, "Unhealthy");

    let last = job("z", "2026-01-01T12:00:00Z");
    let key = last.meta.key();
    let site = Site { suspects: vec![Suspect::Container("shipper".into())], ..Site::default() };
    let verdict = Verdict { site: Some(site.into()), ..Verdict::new(ReadyState::Failed, "Lost", "no shipper") };
    census.set_workload(Kind::JOB, &key, Some((last.into(), &verdict)));
    let caused = condition(&mut census);
    assert_eq!((&*caused.status, &*caused.reason), ("False", "CausedByPolicy"));
    assert!(caused.message.starts_with("Job shop/z: Lost: no shipper; Job shop/j0: "), "{caused:?}");

    census.set_workload(Kind::JOB, &key, None);
    assert_eq!(condition(&mut census).reason, "Unhealthy");
}

#[test]
fn the_cache_keeps_little_of_a_pod_whatever_it_holds() {
    let long = "x".repeat(250_000);
    let many = |entry: Value| vec![entry; 5000];
    let tally = tally(|census, policy| {
        let record = format!("web={},{long},{};init=;containers={long}", policy.revision(), "a=b,".repeat(50_000));
        let annotations = json!({"podtailor.dev/applied": record, "podtailor.dev/skip-policies": "a,".repeat(100_000)});
        let mut labels = Value::from_iter((0..20_000).map(|number| (format!("label-{number}"), "a")));
        labels["app"] = "web".into();
        let terms = many(json!({"labelSelector": {"matchLabels": {"app": "web"}}}));
        let pod = SlimPod::deserialize(json!({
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
        add_pod(census, pod);
    });
    assert_eq!(tally.pods.current, 1);
}

#[test]
fn pod_that_is_being_deleted_is_not_outdated() {
    let tally = tally(|census, policy| {
        let metadata = json!({"labels": {"app": "web"}, "deletionTimestamp": noon()});
        let pod = SlimPod::deserialize(json!({"metadata": metadata})).unwrap();
        assert!(policy_set([policy.clone()]).outdated(shop(), &pod).is_empty());
        add_pod(census, pod);
    });
    assert_eq!(tally.pods.matched, 0);
}

#[test]
fn change_touches_only_the_policies_that_it_concerns() {
    let mut census = Census::new(policy_set([policy("web", WEB), policy("lab", "namespaces: [lab]")]).into());
    census.set_namespace("shop", Some(shop().clone().into()));
    add_job(&mut census, job("seed", "2026-01-01T12:00:00Z"));
    census.take_changes();
    add_job(&mut census, job("seed", "2026-01-01T12:00:00Z"));
    assert!(census.take_changes().is_empty());
    add_pod(&mut census, SlimPod::deserialize(json!({"metadata": {"labels": {"app": "web"}}})).unwrap());
    assert_eq!(Vec::from_iter(census.take_changes().iter().map(|(policy, _)| policy.name())), ["web"]);
}

#[derive(Clone, Debug)]
enum Step {
    Policy(usize, Option<(Value, Value, Value)>),
    Namespace(usize, Option<Value>),
    Pod(usize, Value),
    PodGone,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        (0..4usize, prop::option::of((selector(), selector(), labels())))
            .prop_map(|(index, spec)| Step::Policy(index, spec)),
        (0..2usize, prop::option::weighted(0.8, labels())).prop_map(|(index, labels)| Step::Namespace(index, labels)),
        (0..2usize, labels()).prop_map(|(index, labels)| Step::Pod(index, labels)),
        Just(Step::PodGone),
    ]
}

proptest! {
    #![proptest_config(crate::test_support::seeded(256))]

    #[test]
    fn counting_by_event_equals_counting_afresh(steps in prop::collection::vec(step(), 1..60)) {
        let mut census = Census::new(policy_set([]).into());
let mut counted = std::collections::HashMap::new();
        let mut policies = [const { None::<Arc<AcceptedPolicy>> }; 4];
let mut namespaces = [None, None];
        let mut pods = Vec::<(usize, Arc<SlimPod>)>::new();
        for step in steps {
            match step {
                Step::Policy(index, spec) => policies[index] = spec.and_then(|(namespaces, pods, labels)| {
                    let spec = json!({"namespaceSelector": namespaces, "selector": pods, "template": {"metadata": {"labels": labels}}});
                    try_policy(&format!("p{index}"), spec).map(Arc::new)
                }),
                Step::Namespace(index, labels) => {
                    namespaces[index] = labels.map(|labels| Arc::new(Namespace::new(&format!("n{index}"), &labels)));
                    census.set_namespace(&format!("n{index}"), namespaces[index].clone());
                }
                Step::Pod(index, labels) => {
                    let pod = json!({"metadata": {"namespace": format!("n{index}"), "labels": labels}});
                    pods.push((index, SlimPod::deserialize(pod).unwrap().into()));
                    census.add_pods(&pods.last().unwrap().1, 1);
                }
                Step::PodGone if pods.is_empty() => {}
                Step::PodGone => census.add_pods(&pods.remove(0).1, -1),
            }
            let set = Arc::new(PolicySet::new(policies.iter().flatten().cloned(), Installation::default()));
            census.set_policies(set.clone());
            counted.extend(census.take_changes().into_iter().map(|(policy, tally)| (policy.name().to_owned(), tally.pods.outdated)));
            for policy in set.all() {
                let is_outdated = |(index, pod): &&(usize, Arc<SlimPod>)| {
                    namespaces[*index].as_ref().is_some_and(|namespace| set.outdated(namespace, pod).contains(&policy.name()))
                };
                prop_assert_eq!(usize::try_from(counted[policy.name()]), Ok(pods.iter().filter(is_outdated).count()));
            }
        }
    }
}
