//! Draws policies of the shapes that convert, and compares `kyverno apply` with `convert` and `render`. Run it with
//! `make kyverno-check`; `PROPERTY_CASES` and `PROPERTY_SEED` choose a longer run, or another one.

// A test that cannot set itself up has failed.
#![allow(clippy::unwrap_used)]

mod cluster;
mod drawing;

use std::path::Path;
use std::process::{Command, Output};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn run(program: &str, arguments: &str, folder: &Path) -> Output {
    Command::new(program).args(arguments.split(' ')).current_dir(folder).env("GOGC", "off").output().unwrap()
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
            entries.sort_by_cached_key(|entry| (entry["name"].to_string(), entry.to_string()));
            // Kyverno appends an entry that is there already, to no effect.
            entries.dedup();
            entries.into()
        }
        _ => value.clone(),
    }
}

fn write(folder: &Path, name: &str, objects: &[Value]) {
    let documents = Vec::from_iter(objects.iter().map(podtailor::manifest::to_yaml));
    std::fs::write(folder.join(name), documents.join("---\n")).unwrap();
}

/// What Kyverno makes of each object, or None if it refuses the policy or cannot evaluate it for one of them.
fn by_kyverno(folder: &Path, objects: &[Value]) -> Option<Vec<Value>> {
    let kyverno = std::env::var("KYVERNO").expect("run `make kyverno-check`");
    write(folder, "objects.yaml", objects);
    let exceptions = if folder.join("exception.yaml").exists() { " --exceptions exception.yaml" } else { "" };
    let applied =
        run(&kyverno, &format!("apply policy.yaml --resource objects.yaml --output out/{exceptions}"), folder);
    let said = String::from_utf8_lossy(&applied.stdout);
    assert!(said.contains("error: ") || said.contains("Policies Skipped"), "{applied:?}");
    let mutated = |object: &Value| {
        let file = folder.join(format!("out/{}-mutated.yaml", object["metadata"]["name"].as_str().unwrap()));
        let parse = |text| podtailor::manifest::parse("", text).objects.pop().unwrap().value;
        std::fs::read_to_string(file).map_or_else(|_| object.clone(), parse)
    };
    // Kyverno skips a rule whose exclude looks to it as if it left nothing to match.
    (said.contains("error: 0") && !said.contains("Policies Skipped")).then(|| objects.iter().map(mutated).collect())
}

#[derive(Debug, Default)]
struct Tally {
    compared_policies: u64,
    refused_by_kyverno: u64,
    changed_pods: u64,
    noted_differences: u64,
}

/// Returns the differences that no note has announced.
fn compare(shapes: &Value, documents: &[Value], tally: &mut Tally) -> Vec<String> {
    let podtailor = env!("CARGO_BIN_EXE_podtailor");
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    documents
        .iter()
        .zip(["policy.yaml", "exception.yaml"])
        .for_each(|(it, name)| write(folder, name, std::slice::from_ref(it)));
    let converted = run(podtailor, "convert -f .", folder);
    if !converted.status.success() {
        return Vec::new();
    }
    let notes = String::from_utf8(converted.stderr).unwrap();
    std::fs::write(folder.join("ours.yaml"), converted.stdout).unwrap();

    let bare = |it: &Value| json!({"apiVersion": "v1", "kind": "Pod", "metadata": it["metadata"], "spec": it["spec"]});
    let pods = Vec::from_iter(shapes["pods"].as_array().unwrap().iter().map(bare).map(cluster::as_admitted));
    let deployments = shapes["deployments"].as_array().unwrap().iter();
    let deployments =
        Vec::from_iter(deployments.map(|it| cluster::deployment(&it["name"], &it["namespace"], &it["template"])));
    let with_pods_of =
        |deployments: &[Value]| Vec::from_iter(pods.iter().cloned().chain(deployments.iter().map(cluster::pod_of)));
    let sent = with_pods_of(&deployments);
    // Kyverno is slow to start, so it runs a second time only if it has changed a template.
    let theirs = by_kyverno(folder, &[&sent[..], &deployments].concat()).and_then(|mut theirs| {
        let changed = theirs.split_off(sent.len());
        if changed == deployments { Some(theirs) } else { by_kyverno(folder, &with_pods_of(&changed)) }
    });
    let Some(theirs) = theirs else {
        tally.refused_by_kyverno += 1;
        return Vec::new();
    };
    write(folder, "pods.yaml", &sent);
    let rendered: Value =
        serde_json::from_slice(&run(podtailor, "render -o json -f ours.yaml -f pods.yaml", folder).stdout).unwrap();
    let ours = Vec::from_iter(rendered["items"].as_array().unwrap().iter().filter(|it| it["kind"] == "Pod"));
    assert_eq!(ours.len(), sent.len());

    tally.compared_policies += 1;
    let mut differences = Vec::new();
    for ((sent, theirs), ours) in sent.iter().zip(theirs).zip(ours) {
        // The API server fills in its defaults again after a webhook has changed a pod.
        let theirs = cluster::as_admitted(theirs);
        let name = sent["metadata"]["name"].as_str().unwrap();
        let is_noted = |path: &str| {
            shapes["noted"].as_array().unwrap().iter().any(|it| {
                let [pod, field, note] = ["pod", "field", "note"].map(|key| it[key].as_str().unwrap());
                name.starts_with(pod) && path.contains(field) && notes.contains(note)
            })
        };
        tally.changed_pods += u64::from(comparable(&theirs) != comparable(sent));
        let mut difference = json_patch::diff(&comparable(&theirs), &comparable(&cluster::as_admitted(ours.clone())));
        tally.noted_differences += difference.0.extract_if(.., |step| is_noted(step.path().as_str())).count() as u64;
        differences.extend((!difference.is_empty()).then(|| format!("{name}: {difference}\n{}", json!(documents))));
    }
    differences
}

#[test]
fn converted_policies_do_what_kyverno_does() {
    let shapes: Value = serde_saphyr::from_str(include_str!("shapes.yaml")).unwrap();
    let mut random =
        TestRunner::new(Config { rng_seed: RngSeed::Fixed(setting("PROPERTY_SEED", 7)), ..Config::default() });
    let (cases, documents, mut tally) = (setting("PROPERTY_CASES", 100), drawing::documents(&shapes), Tally::default());
    let differences =
        (0..cases).flat_map(|_| compare(&shapes, &documents.new_tree(&mut random).unwrap().current(), &mut tally));
    let differences = Vec::from_iter(differences);
    println!("{cases} policies: {tally:?}");
    assert!(differences.is_empty(), "{} pods differ:\n{}", differences.len(), differences.join("\n\n"));
    assert!(tally.compared_policies > cases / 2 && tally.changed_pods > cases / 2, "too little was compared");
}
