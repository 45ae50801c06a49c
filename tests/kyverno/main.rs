//! Draws policies of the shapes that convert, and compares `kyverno apply` with `convert` and `render`. Run it with
//! `make kyverno-check`; `PROPERTY_CASES` and `PROPERTY_SEED` choose a longer run, or another one.

// A test that cannot set itself up has failed.
#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::process::{Command, Output};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn run(program: &str, arguments: &str, folder: &Path) -> Output {
    Command::new(program).args(arguments.split(' ')).current_dir(folder).output().unwrap()
}

/// Without the order of lists' entries, and without what is empty: beside an anchor Kyverno drops `emptyDir: {}`, which
/// the API server puts back.
fn comparable(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, field)| (name, comparable(field)));
            fields.filter(|(_, field)| !podtailor::pod::is_unset(field)).collect()
        }
        Value::Array(entries) => {
            let mut entries = Vec::from_iter(entries.iter().map(comparable));
            entries.sort_by_cached_key(Value::to_string);
            // Kyverno appends an entry that is there already, to no effect.
            entries.dedup();
            entries.into()
        }
        _ => value.clone(),
    }
}

#[test]
fn converted_policies_do_what_kyverno_does() {
    let (kyverno, podtailor) =
        (std::env::var("KYVERNO").expect("run `make kyverno-check`"), env!("CARGO_BIN_EXE_podtailor"));
    let shapes: Value = serde_saphyr::from_str(include_str!("shapes.yaml")).unwrap();
    let pods = shapes["pods"].as_array().unwrap().iter();
    let pods = Vec::from_iter(
        pods.map(|pod| json!({"apiVersion": "v1", "kind": "Pod", "metadata": pod["metadata"], "spec": pod["spec"]})),
    );
    let parts = ["match", "exclude", "preconditions", "mutate"];
    let rules = prop::collection::vec(parts.map(|part| select(shapes[part].as_array().unwrap().clone())), 1..=2);
    let mut random =
        TestRunner::new(Config { rng_seed: RngSeed::Fixed(setting("PROPERTY_SEED", 7)), ..Config::default() });
    let (cases, mut refused, mut changed, mut differences) = (setting("PROPERTY_CASES", 100), 0, 0, Vec::new());
    for _ in 0..cases {
        let rules =
            rules.new_tree(&mut random).unwrap().current().into_iter().zip(["first", "second"]).map(|(drawn, name)| {
                parts
                    .into_iter()
                    .zip(drawn)
                    .filter(|(_, part)| !part.is_null())
                    .chain([("name", name.into())])
                    .collect::<Value>()
            });
        let policy = json!({"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": "drawn"}, "spec": {"rules": Value::from_iter(rules)}});
        let folder = tempfile::tempdir().unwrap();
        let (folder, documents) = (folder.path(), Vec::from_iter(pods.iter().map(podtailor::manifest::to_yaml)));
        std::fs::write(folder.join("theirs.yaml"), podtailor::manifest::to_yaml(&policy)).unwrap();
        std::fs::write(folder.join("pods.yaml"), documents.join("---\n")).unwrap();
        let converted = run(podtailor, "convert -f theirs.yaml", folder);
        if !converted.status.success() {
            refused += 1;
            continue;
        }
        std::fs::write(folder.join("ours.yaml"), converted.stdout).unwrap();
        let rendered: Value =
            serde_json::from_slice(&run(podtailor, "render -o json -f ours.yaml -f pods.yaml", folder).stdout).unwrap();
        let applied = run(&kyverno, "apply theirs.yaml --resource pods.yaml --output out/", folder);
        let said = String::from_utf8_lossy(&applied.stdout);
        // Kyverno refuses a rule whose exclude looks to it as if it left nothing to match.
        if said.contains("Policies Skipped") {
            refused += 1;
            continue;
        }
        assert!(said.contains("error: 0"), "{policy}\n{said}");
        for (pod, ours) in
            pods.iter().zip(rendered["items"].as_array().unwrap().iter().filter(|it| it["kind"] == "Pod"))
        {
            let file = std::fs::read_to_string(
                folder.join(format!("out/{}-mutated.yaml", pod["metadata"]["name"].as_str().unwrap())),
            );
            let theirs = file
                .map_or_else(|_| pod.clone(), |text| podtailor::manifest::parse("", text).objects.pop().unwrap().value);
            changed += u64::from(comparable(&theirs) != comparable(pod));
            let difference = json_patch::diff(&comparable(&theirs), &comparable(ours));
            differences.extend(
                (!difference.is_empty())
                    .then(|| format!("{}: {difference}\n{}", pod["metadata"]["name"], policy["spec"])),
            );
        }
    }
    println!("{cases} policies, {refused} refused by either tool; Kyverno changed {changed} pods");
    assert!(differences.is_empty(), "{} pods differ:\n{}", differences.len(), differences.join("\n\n"));
    assert!(refused < cases / 4 && changed > cases / 2, "too little was compared");
}
