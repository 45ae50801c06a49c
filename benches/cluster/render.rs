//! Whether `podtailor render` grows in step with its input.

use std::time::Instant;

use tokio::io::AsyncReadExt;

use crate::figure::Figure;
use crate::harness::*;
use crate::{Size, machine, subject};

const ROUNDS: usize = 5;

/// Each policy has a namespace of its own beside the pods', and each pod gets every policy.
fn input(t: &Sandbox, policies: usize, pods: usize) -> Result<String> {
    let policy = |n: usize| {
        t.policy(
            &n.to_string(),
            subject::policy(n)
                .with(json!({"namespaces": [t.namespace, format!("team-{n}")], "podTemplate": {"enabled": false}})),
        )
    };
    let objects = (0..policies).map(policy).chain((0..pods).map(|n| Ok(subject::web_pod(&format!("web-{n}")))));
    let documents = objects.map(|object| Ok(podtailor::manifest::to_yaml(&object?))).collect::<Result<Vec<_>>>()?;
    t.file(&format!("{policies}-{pods}.yaml"), &documents.join("---\n"))
}

/// Milliseconds, and the peak memory in MiB.
async fn run(t: &Sandbox, file: &str, changes: usize) -> Result<(f64, f64)> {
    let started = Instant::now();
    let mut process = t.podtailor_command(&["render", "-n", &t.namespace, "-f", file])?.spawn()?;
    let status_file = format!("/proc/{}/status", process.id().context("it has ended")?);
    let mut stdout = process.stdout.take().context("no pipe")?;
    // It cannot exit while more output is left than the pipe holds, so its peak can be read until then.
    let (mut output, mut peak) = (Vec::new(), None);
    while (&mut stdout).take(if peak.is_none() { 1 } else { 1 << 16 }).read_to_end(&mut output).await? > 0 {
        peak = std::fs::read_to_string(&status_file).ok().as_deref().and_then(crate::replica::peak_memory).or(peak);
    }
    Output::from(process.wait_with_output().await?).success()?;
    let took = started.elapsed().as_secs_f64() * 1e3;

    ensure!(String::from_utf8(output)?.matches("CHANGE_").count() == changes, "a pod lacks its change");
    Ok((took, peak.context("it ended too soon to be measured")? / 1024.0))
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let mut figures = growth(t, "pods", |count| input(t, 1, count), size).await?;
    figures.extend(growth(t, "policies", |count| input(t, count, 1), size).await?);
    Ok(figures)
}

async fn growth(t: &Sandbox, things: &str, input: impl Fn(usize) -> Result<String>, size: Size) -> Result<Vec<Figure>> {
    // Never shrunk, since the output for fewer would fit into the pipe whole.
    let counts = [10_000, 1000];
    let files = [input(counts[0])?, input(counts[1])?];
    machine::quiet(size).await?;
    let (mut times, mut peaks) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    for arm in [0, 1].repeat(size.of(ROUNDS)) {
        let (took, peak) = run(t, &files[arm], counts[arm]).await?;
        times[arm].push(took);
        peaks[arm].push(peak);
    }
    let mut figures = Vec::new();
    for (what, unit, arms) in [("time", "ms", times), ("memory", "MiB", peaks)] {
        let title = format!("render's {what}, {} {things} against {}", counts[0], counts[1]);
        figures.push(Figure::ratio(title, &arms[0], &arms[1]).at_most(12.0));
        figures.extend(
            counts.iter().zip(arms).map(|(count, rounds)| Figure::new(format!("  {count} {things}"), unit, rounds)),
        );
    }
    Ok(figures)
}
