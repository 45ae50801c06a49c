//! Moving `env` entries never changes a variable that no policy names.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;
use crate::pod::{items, name_of, text};

/// From words such as `A=1 B=$(A)`.
fn containers(name: &str, words: &str) -> Value {
    let variables = words.split_whitespace().filter_map(|word| word.split_once('='));
    let env = Value::from_iter(variables.map(|(name, value)| json!({"name": name, "value": value})));
    json!({"spec": {"containers": [{"name": name, "env": env}]}})
}

/// What the kubelet gives the process.
fn environment(pod: &Value) -> BTreeMap<String, String> {
    let mut known = BTreeMap::<String, String>::new();
    for variable in items(&pod["spec"]["containers"][0]["env"]) {
        // What stays unexpanded is marked, so that it is not taken for a reference when another variable uses it.
        let expand = |value: String, (name, known): (&String, &String)| value.replace(&format!("$({name})"), known);
        let value = known.iter().fold(text(&variable["value"]).to_owned(), expand).replace('$', "?");
        known.insert(name_of(variable).to_owned(), value);
    }
    known
}

/// With one policy for each part. A second run must change nothing.
fn tailored(own: &str, parts: &[(&str, &str)]) -> Value {
    let policies = parts.iter().enumerate().map(|(index, (part, words))| {
        try_policy(&format!("p{index}"), json!({*part: containers("default", words)})).unwrap()
    });
    let policies = Vec::from_iter(policies);
    let once = apply(&containers("app", own), &Vec::from_iter(&policies)).pod;
    assert_eq!(apply(&once, &Vec::from_iter(&policies)).pod, once, "{own} under {parts:?}");
    once
}

#[test]
fn own_variables_keep_their_meaning_when_entries_move() {
    for (own, part, words, expected) in [
        ("A=1 B=$(A) B=z", "override", "A=1", "A=1 B=z"),
        ("A=1 C=x B=$(A)$(C) C=y", "override", "A=o", "A=o B=ox C=y"),
        ("A=1 B=$(A)$(C) C=3", "override", "A=o", "A=o B=o?(C) C=3"),
        ("C=x B=$(C) C=y", "override", "A=o", "A=o B=x C=y"),
        ("A=1 B=$(A) B=z U=u", "template", "A=$(A),$(U)", "A=1,u B=z U=u"),
        ("A=1 B=x C=$(B) B=$(A) U=u", "template", "A=$(A),$(U)", "A=1,u B=1,u C=x U=u"),
        ("C=x A=$(C) C=y U=u", "template", "A=$(A),$(U)", "A=x,u C=y U=u"),
        // No order gives the extension the last U and leaves X its meaning, so it is skipped.
        ("X=1 A=$(X) X=$(U) U=u", "template", "A=$(A),$(U)", "A=1 U=u X=?(U)"),
        ("U=1 X=$(A) X=$(U) U=2", "template", "A=$(A),$(U)", "U=2 X=1"),
        ("A=a U=1 X=$(A)$(U) U=2", "override", "A=$(A),$(U)", "A=a U=2 X=a1"),
        ("A=a U=$(A)", "template", "A=$(A),$(U)", "A=a U=a"),
    ] {
        let found = environment(&tailored(own, &[(part, words)]));
        let found = Vec::from_iter(found.iter().map(|(name, value)| format!("{name}={value}")));
        assert_eq!(found.join(" "), expected, "{own} under {words}");
    }
}

fn own_variables() -> impl Strategy<Value = String> {
    prop::collection::vec(r"[A-E]=[a-z](\$\([A-E]\)){0,2}", 0..8).prop_map(|words| words.join(" "))
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn overriding_gives_what_writing_those_values_into_the_pod_gives(
        own in own_variables(),
        forced in prop::sample::subsequence(vec!["A=1", "B=2", "F=3"], 1..=3).prop_shuffle(),
        is_one_policy in any::<bool>(),
    ) {
        let together = forced.join(" ");
        let policies = if is_one_policy { vec![&*together] } else { forced.clone() };
        let parts = Vec::from_iter(policies.into_iter().map(|words| ("override", words)));
        let kept = own.split_whitespace().filter(|word| forced.iter().all(|forced| forced[..1] != word[..1]));
        let by_hand = Vec::from_iter(forced.iter().copied().chain(kept)).join(" ");
        prop_assert_eq!(environment(&tailored(&own, &parts)), environment(&containers("app", &by_hand)), "{}", own);
    }

    #[test]
    fn extending_changes_other_variables_only_by_what_it_adds_or_is_skipped(own in own_variables()) {
        let own = format!("A=a {own} E=last");
        let before = environment(&containers("app", &own));
        let mut after = environment(&tailored(&own, &[("template", "A=$(A),$(E)!")]));
        prop_assert!(after == before || after["A"] == format!("{},last!", before["A"]), "{own}: {after:?}");
        after.values_mut().for_each(|value| *value = value.replace(",last!", ""));
        prop_assert_eq!(after, before, "{}", own);
    }

    #[test]
    fn several_policies_leave_the_variables_that_depend_on_none_of_theirs(
        own in own_variables(),
        parts in prop::collection::vec((prop::sample::select(vec!["template", "override"]), r"A=\$\(A\),p(\$\([B-E]\))?|B=\$\(B\),q\$\([ACD]\)|[AB]=r"), 1..=3),
    ) {
        let parts = Vec::from_iter(parts.iter().map(|(part, words)| (*part, words.as_str())));
        let (before, after) = (environment(&containers("app", &own)), environment(&tailored(&own, &parts)));
        // A reference to A or B shows in the value of a pod that has neither.
        let others = own.split_whitespace().filter(|word| !word.starts_with(['A', 'B']));
        let without = environment(&containers("app", &Vec::from_iter(others).join(" ")));
        for name in without.iter().filter(|(_, value)| !value.contains(['A', 'B'])).map(|(name, _)| name) {
            prop_assert_eq!(&after[name], &before[name], "{} under {:?}", own, parts);
        }
    }

    #[test]
    fn extending_gives_what_writing_that_value_into_the_pod_gives(before in own_variables(), after in own_variables()) {
        let after = after.replace("A=", "B=");
        let extended = tailored(&format!("{before} A=a$(C) {after} U=u"), &[("template", "A=$(A),$(U)")]);
        let by_hand = containers("app", &format!("U=u {before} A=a$(C),$(U) {after}"));
        prop_assert_eq!(environment(&extended), environment(&by_hand), "{} | {}", before, after);
    }
}
