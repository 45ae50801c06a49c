//! The same preview by `kyverno apply`, and by `convert` and `render`.

use std::time::Instant;

use podtailor::manifest::to_yaml;

use crate::figure::Figure;
use crate::harness::*;
use crate::{Size, machine, subject};

const ROUNDS: usize = 5;

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let (kyverno, count) = (std::env::var("KYVERNO").context("run `make bench`")?, size.of(100));
    let patch = json!({"spec": {"containers": [{"(name)": "*", "env": [{"name": "CHANGE_0", "value": "made"}]}]}});
    let rule =
        json!({"name": "change", "match": {"resources": {"kinds": ["Pod"]}}, "mutate": {"patchStrategicMerge": patch}});
    let policy = json!({"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": "change"}, "spec": {"rules": [rule]}});
    let pods = Vec::from_iter((0..count).map(|n| to_yaml(&subject::web_pod(&format!("web-{n}")))));
    let (policy, pods) = (t.file("kyverno.yaml", &to_yaml(&policy))?, t.file("pods.yaml", &pods.join("---\n"))?);
    let arms = [
        (&podtailor_path(), r#""$0" convert -f "$1" | "$0" render -f - -f "$2""#),
        (&kyverno, r#""$0" apply "$1" --resource "$2""#),
    ];
    machine::quiet(size).await?;
    let mut times = [Vec::new(), Vec::new()];
    for arm in [0, 1].repeat(size.of(ROUNDS)) {
        let ((program, line), started) = (arms[arm], Instant::now());
        let printed = t.run("sh", &["-c", line, program, &policy, &pods]).await?.success()?;
        times[arm].push(started.elapsed().as_secs_f64() * 1e3);
        ensure!(printed.matches("CHANGE_0").count() == count, "{program} left a pod unchanged");
    }
    Ok(vec![
        Figure::ratio(format!("previewing {count} pods, against kyverno apply"), &times[0], &times[1]),
        Figure::new("  convert and render", "ms", &*times[0]),
        Figure::new("  kyverno apply", "ms", &*times[1]),
    ])
}
