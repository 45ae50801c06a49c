//! What a large or invalid pod can cost, counted and not timed. `make bench` has the times.

use std::cell::Cell;

use proptest::prelude::*;

use super::hostile::{self, SHAPES};
use super::*;
use crate::merge::{Detail, Note, Outcome};
use crate::pod::ContainerList;

fn policies() -> [AcceptedPolicy; 2] {
    hostile::policies().map(|(name, spec)| try_policy(name, spec).unwrap())
}

fn tailor_briefly(pod: &Value, policies: &[&AcceptedPolicy], facts: NamespaceFacts<'_>) -> Tailored {
    let effects = Vec::from_iter(policies.iter().map(|policy| (*policy, policy.effect())));
    crate::admission::tailor::tailor_whole(pod, &effects, facts, &mut validity::Effort::new(Detail::Brief))
}

/// How many merges it takes until no change is to blame for anything.
fn rounds(pod: &Value, policies: &[&AcceptedPolicy]) -> usize {
    let (rounds, layers) = (
        Cell::new(0),
        Vec::from_iter(policies.iter().map(|policy| merge::Layer::new(policy.name(), &policy.effect().template))),
    );
    let own = || {
        rounds.set(rounds.get() + 1);
        pod.clone()
    };
    let context = &validity::ValidationContext::default();
    validity::ValidMerge { own: &own, layers: &layers, context, guards: &[] }
        .run(&[], &mut validity::Effort::new(Detail::Brief));
    rounds.get()
}

proptest! {
    #![proptest_config(crate::test_support::seeded(6))]

    #[test]
    fn what_a_pod_costs_is_bounded_by_its_size_and_containers(
        bytes in 1_000..60_000_usize,
        containers in 1..120_usize,
        distinct in prop::sample::select(vec![1, 7, usize::MAX]),
    ) {
        let policies = policies();
        let policies = policies.each_ref();
        for shape in &SHAPES {
            let text = shape.pod(bytes, containers, distinct);
            let pod: Value = serde_json::from_str(&text).unwrap();
            let once = tailor_briefly(&pod, &policies, NamespaceFacts::default());
            let containers = ContainerList::all_in(&once.pod["spec"]).count();
            let words: usize = once.warnings.iter().map(String::len).sum();
            prop_assert!(once.notes.len() <= 12 * (containers + 1), "{}: {} notes", shape.name, once.notes.len());
            prop_assert!(words <= 1000 * containers, "{}: {words} bytes of warnings", shape.name);
            prop_assert!(once.pod.to_string().len() <= 2 * text.len() + 600 * (containers + 1), "{}", shape.name);
            prop_assert!(rounds(&pod, &policies) <= 36, "{}", shape.name);
            prop_assert!(once.pod.to_string().contains(r#""value":"north""#), "{} got no variable", shape.name);
            let changes = json_patch::diff(&once.pod, &apply(&once.pod, &policies).pod);
            prop_assert!(changes.is_empty(), "{}: {changes}", shape.name);
        }
    }

    #[test]
    fn brief_notes_are_the_full_ones_that_admission_reads(bytes in 100..2_000_usize, containers in 1..9_usize) {
        let policies = policies();
        for shape in &SHAPES {
            let pod: Value = serde_json::from_str(&shape.pod(bytes, containers, usize::MAX)).unwrap();
            let brief = tailor_briefly(&pod, &policies.each_ref(), NamespaceFacts::default());
            let full = apply(&pod, &policies.each_ref());
            let read = full.notes.into_iter().filter(|note| note.outcome == Outcome::Set || note.warning().is_some());
            let read = Vec::from_iter(read.map(|note| Note { value: Value::Null, ..note }));
            prop_assert_eq!((brief.pod, brief.notes, brief.warnings), (full.pod, read, full.warnings));
        }
    }
}

#[test]
fn the_larger_a_pod_the_fewer_times_it_is_merged() {
    let policy = policy("cpu", "template: {spec: {containers: [{name: default, resources: {requests: {cpu: 1}}}]}}");
    let containers = Vec::from_iter((0..100).map(|number| json!({"name": format!("c{number}")})));
    let mut pod = json!({"spec": {"resources": {"limits": {"cpu": 1}}, "containers": containers}});
    pod["spec"]["containers"][0]["args"] = json!(["x".repeat(40 << 20)]);
    assert!(rounds(&pod, &[&policy]) <= 3);
}

#[test]
fn a_containers_name_is_not_repeated_without_bound() {
    let pod = json!({"spec": {"containers": [{"name": "x".repeat(100_000)}]}});
    let tailored = apply(&pod, &policies().each_ref());
    assert!(tailored.pod == pod && tailored.notes.is_empty());
    assert!(tailored.warnings[0].contains("name is too long"));
}
