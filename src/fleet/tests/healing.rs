use k8s_openapi::jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;

use crate::fleet::healing::{HealingPod, HealingWorkload, WithdrawnRevision, plan};
use crate::test_support::{noon, seeded};

fn at(second: i64) -> Timestamp {
    noon() + SignedDuration::from_secs(second)
}

/// It was made at second 0, and its revision was withdrawn at second 10.
fn pending() -> HealingPod {
    HealingPod {
        created: at(0),
        is_pending: true,
        has_cause: true,
        is_successor_served: true,
        withdrawn: vec![WithdrawnRevision { policy: "logs".into(), since: at(10), ..WithdrawnRevision::default() }],
        ..HealingPod::default()
    }
}

fn running(blame: fn(&mut WithdrawnRevision)) -> HealingPod {
    let mut pod = HealingPod { is_pending: false, ..pending() };
    blame(&mut pod.withdrawn[0]);
    pod
}

fn halted() -> HealingPod {
    running(|revision| revision.was_halted = true)
}

fn workload(pods: Vec<HealingPod>) -> HealingWorkload {
    HealingWorkload { is_exempt: false, pods }
}

fn deleted(pods: Vec<HealingPod>, second: i64) -> Vec<usize> {
    plan(&[workload(pods)], at(second)).iter().map(|replacement| replacement.pod).collect()
}

#[test]
fn only_a_stranded_pod_is_deleted() {
    let cases = [
        ("pending", pending(), true),
        ("its added container fails", running(|it| it.added_failing_container = true), true),
        ("restarted for the revision", running(|it| it.was_restarted_for = true), true),
        ("the revision was halted", halted(), true),
        ("crashes by its owner's fault", running(|_| {}), false),
        ("ready", HealingPod { is_ready: true, ..halted() }, false),
        ("starting", HealingPod { has_cause: false, ..pending() }, false),
        ("nothing withdrawn", HealingPod { withdrawn: Vec::new(), ..pending() }, false),
        ("made just before the withdrawal", HealingPod { created: at(9), ..pending() }, true),
        ("made at the withdrawal", HealingPod { created: at(10), ..pending() }, false),
        ("no probe has passed", HealingPod { is_successor_served: false, ..pending() }, false),
        ("being deleted", HealingPod { deletion_due: Some(at(-100)), ..pending() }, false),
    ];
    for (name, pod, goes) in cases {
        assert_eq!(deleted(vec![pod], 20).len(), usize::from(goes), "{name}");
    }
}

#[test]
fn nothing_goes_while_a_replica_may_still_give_the_revision() {
    assert_eq!([9, 10].map(|second| deleted(vec![pending()], second).len()), [0, 1]);
}

#[test]
fn exempt_workload_keeps_its_pods() {
    assert_eq!(plan(&[HealingWorkload { is_exempt: true, pods: vec![pending(), halted()] }], at(20)), []);
}

#[test]
fn pods_that_have_started_go_one_at_a_time() {
    assert_eq!(deleted(vec![running(|_| {}), halted(), pending(), halted(), pending()], 20), [1, 2, 4]);
    let one_leaving = || vec![HealingPod { deletion_due: Some(at(50)), ..halted() }, halted(), pending()];
    assert_eq!(deleted(one_leaving(), 79), [2]);
    assert_eq!(deleted(one_leaving(), 80), [1, 2], "a pod on a lost node holds up the others for ever");
}

#[test]
fn large_workload_does_not_keep_a_small_one_waiting() {
    let planned = plan(&[workload(vec![pending(); 100]), workload(vec![halted()])], at(20));
    assert_eq!((planned.len(), planned[1].workload), (10, 1));
}

#[test]
fn policy_that_is_to_blame_is_named_before_another() {
    let mut pod = pending();
    pod.withdrawn.push(WithdrawnRevision { policy: "proxy".into(), ..halted().withdrawn.remove(0) });
    assert_eq!(plan(&[workload(vec![pod])], at(20))[0].policy, "proxy");
}

fn any_pod() -> impl Strategy<Value = HealingPod> {
    let often = || prop::bool::weighted(0.8);
    let seldom = || prop::bool::weighted(0.3);
    let revision =
        (0..5i64, seldom(), seldom(), seldom()).prop_map(|(since, added, restarted, halted)| WithdrawnRevision {
            policy: "logs".into(),
            since: at(since),
            added_failing_container: added,
            was_restarted_for: restarted,
            was_halted: halted,
        });
    (-20..0i64, seldom(), any::<bool>(), often(), often(), prop::collection::vec(revision, 0..3)).prop_map(
        |(created, is_ready, is_pending, has_cause, is_successor_served, withdrawn)| HealingPod {
            created: at(created),
            is_ready,
            is_pending,
            deletion_due: None,
            has_cause,
            is_successor_served,
            withdrawn,
        },
    )
}

fn any_workload() -> impl Strategy<Value = HealingWorkload> {
    (prop::bool::weighted(0.1), prop::collection::vec(any_pod(), 0..15))
        .prop_map(|(is_exempt, pods)| HealingWorkload { is_exempt, pods })
}

/// For a pod that is held up.
fn is_stranded(pod: &HealingPod) -> bool {
    pod.withdrawn.iter().any(|it| {
        let is_to_blame = it.added_failing_container || it.was_restarted_for || it.was_halted;
        pod.created < it.since && (pod.is_pending || is_to_blame)
    })
}

proptest! {
    #![proptest_config(seeded(100))]

    /// This is the worst cluster: each successor is as broken as the pod before it, and has the same revisions.
    #[test]
    fn healing_is_safe_and_comes_to_an_end(
        mut workloads in prop::collection::vec(any_workload(), 1..40),
        grace_seconds in 1..5i64,
    ) {
        let mut deletions = std::collections::HashMap::new();
        for second in 0..150 {
            for pod in workloads.iter_mut().flat_map(|workload| &mut workload.pods) {
                if pod.deletion_due.take_if(|due| *due <= at(second)).is_some() {
                    pod.created = at(second);
                }
            }
            let planned = plan(&workloads, at(second));
            prop_assert!(planned.len() <= 10);
            for replacement in planned {
                let workload = &mut workloads[replacement.workload];
                let pod = &mut workload.pods[replacement.pod];
                prop_assert!(!pod.is_ready && pod.has_cause && pod.is_successor_served && !workload.is_exempt);
                prop_assert!(is_stranded(pod), "{pod:?}");
                prop_assert!(pod.deletion_due.replace(at(second + grace_seconds)).is_none());
                let count = deletions.entry((replacement.workload, replacement.pod)).or_insert(0);
                *count += 1;
                prop_assert!(*count <= pod.withdrawn.len(), "a pod went twice for one withdrawal");
                let leaving = workload.pods.iter().filter(|pod| !pod.is_pending && pod.deletion_due.is_some());
                prop_assert!(leaving.count() <= 1);
            }
        }
        for workload in workloads.iter().filter(|workload| !workload.is_exempt) {
            for pod in workload.pods.iter().filter(|pod| !pod.is_ready && pod.has_cause && pod.is_successor_served) {
                prop_assert!(!is_stranded(pod), "a stranded pod is left: {pod:?}");
            }
        }
    }
}
