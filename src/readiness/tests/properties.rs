use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;

fn any_workload() -> impl Strategy<Value = Value> {
    let count = || prop_oneof![6 => 0..3, 1 => select(vec![i32::MIN, -1, i32::MAX])];
    let strategy = select(vec!["RollingUpdate", "Recreate", "OnDelete"]);
    (select(Kind::WORKLOADS.to_vec()), strategy, vec(count(), 5)).prop_map(|(kind, strategy, counts)| {
        workload(kind).with(json!({
            "spec": {"replicas": counts[0], "completions": counts[0], "strategy": {"type": strategy}},
            "status": {
                "replicas": counts[1], "updatedReplicas": counts[2], "availableReplicas": counts[3],
                "readyReplicas": counts[3], "succeeded": counts[4],
            },
        }))
    })
}

/// A pod's patch, and a warning about it.
type PodTrouble = (Value, &'static str);

fn troubles() -> impl Strategy<Value = Vec<PodTrouble>> {
    let restarted =
        |since| container(json!({"restartCount": 2, "state": running(since), "lastState": exit(1, 900, 905)}));
    let patches = vec![
        json!({}),
        waiting("InvalidImageName", "bad"),
        waiting("ErrImagePull", "not\nfound"),
        waiting("CrashLoopBackOff", ""),
        waiting("ContainerCreating", "").with(condition("PodReadyToStartContainers", "False", "", "")),
        condition("PodScheduled", "False", "Unschedulable", "no room"),
        restarted(910),
        restarted(995),
    ];
    vec((select(patches), select(vec!["FailedMount", "FailedCreatePodSandBox", "Unhealthy", "BackOff"])), 0..4)
}

fn objects(workload: &Value, revision: u8, troubles: &[PodTrouble]) -> Vec<Value> {
    let mut objects = Vec::new();
    let mut owner = workload.clone();
    if workload["kind"] == "Deployment" {
        owner = replica_set(revision).with(json!({"metadata": {"ownerReferences": [reference(workload)]}}));
        objects.push(owner.clone());
    }
    for (index, (patch, warning)) in troubles.iter().enumerate() {
        let pod = pod(&format!("web-{revision}-{index}"), &owner, revision).with(patch.clone());
        objects.extend([event(&pod, warning, "words", 998), pod]);
    }
    objects
}

proptest! {
    #![proptest_config(crate::test_support::seeded(256))]

    #[test]
    fn order_of_the_evidence_does_not_matter(workload in any_workload(), old in troubles(), new in troubles()) {
        let mut related = [objects(&workload, 1, &old), objects(&workload, 2, &new)].concat();
        let forwards = verdict(&workload, &related);
        related.reverse();
        prop_assert_eq!(forwards, verdict(&workload, &related));
    }

    #[test]
    fn old_pods_never_change_the_state(workload in any_workload(), old in troubles()) {
        prop_assume!(workload["kind"] != "Job");
        prop_assert_eq!(verdict(&workload, &objects(&workload, 1, &old)).state, verdict(&workload, &[]).state);
    }

    #[test]
    fn earlier_object_of_the_same_name_leaves_no_trace(workload in any_workload(), pods in troubles()) {
        let earlier = workload.clone().with(json!({"metadata": {"uid": "earlier"}}));
        let mut related = objects(&earlier, 2, &pods);
        related.push(event(&earlier, "FailedCreate", "Pod \"web-0\" is invalid", 999));
        prop_assert_eq!(verdict(&workload, &related), verdict(&workload, &[]));
    }

    #[test]
    fn evidence_never_makes_a_workload_ready(workload in any_workload(), pods in troubles()) {
        let informed = verdict(&workload, &objects(&workload, 2, &pods));
        prop_assert!(!informed.is_ready() || verdict(&workload, &[]).is_ready());
        prop_assert!(!informed.message.is_empty() && !informed.message.contains('\n'));
    }

    #[test]
    fn clock_changes_a_verdict_only_when_it_said_so(workload in any_workload(), pods in troubles()) {
        let related = objects(&workload, 2, &pods);
        let present = verdict(&workload, &related);
        let last_second = present.changes_at.map_or(1_000_000, |change| change.as_second() - 1);
        prop_assert!(last_second >= NOW);
        prop_assert_eq!(&present, &verdict_at(last_second, &workload, &related));
    }
}
