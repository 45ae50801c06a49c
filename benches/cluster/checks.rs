//! `podtailor test` against `kyverno test`, and whether `test`, `lint` and the report grow in step with their input.

use std::time::Instant;

use podtailor::manifest::to_yaml;

use crate::figure::Figure;
use crate::harness::*;
use crate::{Size, machine, subject};

const ROUNDS: usize = 3;
const CASES: usize = 1000;

fn documents(objects: impl Iterator<Item = Value>) -> String {
    Vec::from_iter(objects.map(|object| to_yaml(&object))).join("---\n")
}

fn policy(name: &str, namespace: &str, value: &str) -> Value {
    let template = json!({"spec": {"containers": [{"name": "default", "env": [{"name": "CHANGE", "value": value}]}]}});
    let spec = json!({"namespaces": [namespace], "template": template});
    json!({"apiVersion": "podtailor.dev/v1alpha1", "kind": "PodDefaults", "metadata": {"name": name}, "spec": spec})
}

fn pods(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|n| subject::web_pod(&format!("web-{n}")).with(json!({"metadata": {"namespace": "default"}})))
}

/// A command line, and words that its output must have.
type Run = (String, String);

/// The runs of `test`, `lint` and the report over so many objects.
fn our_runs(t: &Sandbox, count: usize) -> Result<[Run; 3]> {
    let input =
        t.file(&format!("input-{count}.yaml"), &documents(pods(count).chain([policy("change", "default", "made")])))?;
    let has = json!({"spec": {"containers": [{"env": [{"name": "CHANGE", "value": "made"}]}]}});
    let cases = Vec::from_iter(
        (0..count).map(|n| json!({"name": format!("case {n}"), "object": format!("pod/web-{n}"), "has": has})),
    );
    let test = json!({"apiVersion": "podtailor.dev/v1alpha1", "kind": "Test", "metadata": {"name": "change"}, "files": [input], "cases": cases});
    let test = t.file(&format!("test-{count}.yaml"), &to_yaml(&test))?;
    let policies = (0..count).map(|n| policy(&format!("p{n}"), &format!("team-{n}"), &n.to_string()));
    let policies = t.file(&format!("policies-{count}.yaml"), &documents(policies))?;
    let podtailor = podtailor_path();
    Ok([
        (format!("{podtailor} test {test}"), format!("{count} passed")),
        (format!("{podtailor} lint -f {policies}"), format!("0 warnings in {count} policies")),
        (format!("{podtailor} explain pdef/change -f {input}"), format!("{count} complete")),
    ])
}

fn kyvernos_run(t: &Sandbox, count: usize) -> Result<Run> {
    let variable = json!({"name": "CHANGE", "value": "made"});
    let patch = json!({"spec": {"containers": [{"(name)": "*", "env": [variable]}]}});
    let rule =
        json!({"name": "change", "match": {"resources": {"kinds": ["Pod"]}}, "mutate": {"patchStrategicMerge": patch}});
    let policy = json!({"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": "change"}, "spec": {"rules": [rule]}});
    let patched = |mut pod: Value| {
        pod["spec"]["containers"][0]["env"].as_array_mut().into_iter().for_each(|all| all.insert(0, variable.clone()));
        pod
    };
    t.file("policy.yaml", &to_yaml(&policy))?;
    t.file("pods.yaml", &documents(pods(count)))?;
    // Kyverno reads a result's file anew for each pod, so each gets a small one of its own.
    let mut results = Vec::new();
    for (n, pod) in pods(count).enumerate() {
        let file = format!("patched-{n}.yaml");
        t.file(&file, &to_yaml(&patched(pod)))?;
        results.push(json!({"policy": "change", "rule": "change", "kind": "Pod", "result": "pass", "resources": [format!("web-{n}")], "patchedResources": file}));
    }
    let test = json!({"apiVersion": "cli.kyverno.io/v1alpha1", "kind": "Test", "metadata": {"name": "change"}, "policies": ["policy.yaml"], "resources": ["pods.yaml"], "results": results});
    t.file("kyverno-test.yaml", &to_yaml(&test))?;
    let kyverno = std::env::var("KYVERNO").context("run `make bench`")?;
    Ok((format!("{kyverno} test {}", t.folder().display()), format!("{count} tests passed and 0 tests failed")))
}

/// Each run's milliseconds in each round. They take turns.
async fn race(t: &Sandbox, runs: [&Run; 2], size: Size) -> Result<[Vec<f64>; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for arm in [0, 1].repeat(size.of(ROUNDS)) {
        let ((line, words), started) = (runs[arm], Instant::now());
        let printed = t.run("sh", &["-c", line]).await?.success()?;
        times[arm].push(started.elapsed().as_secs_f64() * 1e3);
        ensure!(printed.contains(words), "{line} did not print {words:?}");
    }
    Ok(times)
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let count = size.of(CASES);
    let (small, large, of_kyverno) = (our_runs(t, count)?, our_runs(t, 10 * count)?, kyvernos_run(t, count)?);
    machine::quiet(size).await?;
    let [ours, theirs] = race(t, [&small[0], &of_kyverno], size).await?;
    let mut figures = vec![
        Figure::ratio(format!("{count} test cases, against kyverno test"), &ours, &theirs).at_most(0.05),
        Figure::new("  podtailor test", "ms", ours),
        Figure::new("  kyverno test", "ms", theirs),
    ];
    for (command, (large, small)) in ["test", "lint", "the report"].into_iter().zip(large.iter().zip(&small)) {
        let [of_large, of_small] = race(t, [large, small], size).await?;
        figures.push(
            Figure::ratio(format!("{command}, {} objects against {count}", 10 * count), &of_large, &of_small)
                .at_most(12.0),
        );
        figures.push(Figure::new(format!("  {count} objects"), "ms", of_small));
    }
    Ok(figures)
}
