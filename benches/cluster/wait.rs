//! Whether `podtailor wait` grows in step with a release, and keeps to one watch for each kind.

use std::time::Instant;

use tokio::io::{AsyncBufReadExt, BufReader};

use crate::figure::Figure;
use crate::harness::*;
use crate::{Size, machine};

const KINDS: usize = 20;
const ROUNDS: usize = 5;
const GROUP: &str = "bench.example.com";

fn definition(kind: usize) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let spec = json!({
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"kind": format!("Part{kind}"), "plural": format!("part{kind}s")},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    json!({"kind": "CustomResourceDefinition", "metadata": {"name": format!("part{kind}s.{GROUP}")}, "spec": spec})
}

/// Makes that many objects, all Ready but the first. Gives their manifest.
async fn release(t: &Sandbox, count: usize) -> Result<String> {
    let part = |n: usize| {
        let status = json!({"conditions": [{"type": "Ready", "status": if n == 0 { "False" } else { "True" }}]});
        json!({"apiVersion": format!("{GROUP}/v1"), "kind": format!("Part{}", n % KINDS), "metadata": {"name": format!("p{n}")}, "status": status})
    };
    let file = t.file(
        &format!("{count}.yaml"),
        &Vec::from_iter((0..count).map(|n| podtailor::manifest::to_yaml(&part(n)))).join("---\n"),
    )?;
    eventually("the objects to be made", async || t.kubectl(&["apply", "--server-side", "-f", &file]).await).await?;
    Ok(file)
}

async fn open_watches(t: &Sandbox) -> Result<f64> {
    let is_ours =
        |series: &str| series.contains(GROUP) && series.contains(r#"scope="namespace""#) && series.contains("WATCH");
    Ok(machine::sum(t.get_path("/metrics").await?.text(), "apiserver_longrunning_requests", is_ours))
}

/// Milliseconds until every object has its line, the peak memory in MiB, and the watches for each kind.
async fn run(t: &Sandbox, file: &str, count: usize) -> Result<[f64; 3]> {
    eventually("the last run's watches to end", async || {
        (open_watches(t).await? == 0.0).then_some(()).context("some are open")
    })
    .await?;
    let started = Instant::now();
    let mut process = t.podtailor_command(&["wait", "--all-kinds", "-f", file])?.spawn()?;
    let mut lines = BufReader::new(process.stdout.take().context("no pipe")?).lines();
    for _ in 0..count {
        lines.next_line().await?.context("it ended early")?;
    }
    let took = started.elapsed().as_secs_f64() * 1e3;
    let watches = eventually("a watch of each kind", async || {
        Some(open_watches(t).await? / KINDS as f64).filter(|each| *each >= 1.0).context("some are missing")
    });
    let watches = watches.await?;
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id().context("it has ended")?))?;
    Ok([took, crate::replica::peak_memory(&status).context("no peak")? / 1024.0, watches])
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    t.apply(Value::from_iter((0..KINDS).map(definition))).await?;
    let few = size.of(100).max(KINDS);
    let mut arms = Vec::new();
    for (place, count) in [(t.clone(), few * 10), (t.another_namespace("few", json!({})).await?, few)] {
        arms.push((release(&place, count).await?, place, count));
    }
    machine::quiet(size).await?;
    let mut samples = [Vec::new(), Vec::new()];
    for arm in [0, 1].repeat(size.of(ROUNDS)) {
        let (file, place, count) = &arms[arm];
        samples[arm].push(run(place, file, *count).await?);
    }
    let column = |arm: usize, index: usize| Vec::from_iter(samples[arm].iter().map(|sample| sample[index]));
    let mut figures = vec![Figure::new("wait's watches for each kind", "", column(0, 2)).at_most(1.0)];
    for (index, (what, unit)) in [("time", "ms"), ("memory", "MiB")].into_iter().enumerate() {
        let title = format!("wait's {what}, {} objects of {KINDS} kinds against {few}", few * 10);
        figures.push(Figure::ratio(title, &column(0, index), &column(1, index)).at_most(12.0));
        figures.push(Figure::new(format!("  {} objects", few * 10), unit, column(0, index)));
    }
    Ok(figures)
}
