//! A large ConfigMap for many namespaces, against applying its copies directly.

use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt, stream};

use crate::figure::Figure;
use crate::harness::*;
use crate::{Size, footprint, machine};

const NAMESPACES: usize = 1000;
/// As many as the operator writes at once.
const AT_ONCE: usize = 8;
const BYTES: usize = 200 << 10;

fn bundle(name: &str) -> Value {
    let line = "MIIDdzCCAl+gAwIBAgIEAgAAuTANBgkqhkiG9w0BAQUFADBaMQswCQYDVQQGEwJ\n";
    json!({"kind": "ConfigMap", "metadata": {"name": name}, "data": {"ca.crt": line.repeat(BYTES / line.len())}})
}

async fn memory(t: &Sandbox, size: Size) -> Result<Vec<f64>> {
    machine::quiet(size).await?;
    footprint::resident(t).await
}

/// Has a new policy copy the ConfigMap `name`. Gives the seconds that it took, and the larger growth of a replica in KiB.
async fn copy_everywhere(t: &Sandbox, size: Size, name: &str) -> Result<(f64, f64)> {
    t.apply(bundle(name)).await?;
    let before = memory(t, size).await?;
    let started = Instant::now();
    let entry = json!({"kind": "ConfigMap", "namespace": t.namespace, "name": name});
    let spec = json!({"namespaceSelector": {"matchLabels": {"tier": "tenant"}}, "copies": [entry]});
    let policy = t.apply(t.policy(name, spec)?).await?;
    while t.get("PodDefaults", policy.name()).await?["status"]["copyCounts"]["current"] != size.of(NAMESPACES) {
        ensure!(started.elapsed() < Duration::from_secs(600), "the copies were not made");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let seconds = started.elapsed().as_secs_f64();
    let growths = memory(t, size).await?.into_iter().zip(before).map(|(after, before)| after - before);
    Ok((seconds, growths.fold(0.0, f64::max)))
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let count = size.of(NAMESPACES);
    let tenants = Vec::from_iter((0..count).map(|n| t.within(&t.name(&n.to_string()))));
    let labels = json!({"tier": "tenant", TEST_LABEL: t.id()});
    let namespace =
        |tenant: &Sandbox| json!({"kind": "Namespace", "metadata": {"name": tenant.namespace, "labels": labels}});
    machine::concurrently(&tenants, async |tenant| t.create(namespace(tenant)).await).await?;
    tenants[count - 1].wait_exists("ServiceAccount", "default").await?;

    machine::quiet(size).await?;
    let started = Instant::now();
    let direct = bundle("direct");
    stream::iter(&tenants)
        .map(Ok)
        .try_for_each_concurrent(AT_ONCE, async |it| it.apply(&direct).await.map(drop))
        .await?;
    let directly = started.elapsed().as_secs_f64();

    // The first policy also makes the leader read in its code and fill its buffers, however few the copies are.
    let (copied, first_growth) = copy_everywhere(t, size, "first").await?;
    let (_, second_growth) = copy_everywhere(t, size, "second").await?;
    let (_, third_growth) = copy_everywhere(t, size, "third").await?;

    let started = Instant::now();
    let late = t.within(&t.name("late"));
    t.create(namespace(&late)).await?;
    late.wait_exists("ConfigMap", "first").await?;
    Ok(vec![
        Figure::within(2.0, "a new namespace gets its copy", vec![started.elapsed().as_secs_f64()]),
        Figure::ratio(format!("{count} copies of 200 KiB against direct applies"), &[copied], &[directly]).at_most(2.0),
        Figure::new("  the copies", "s", [copied]),
        Figure::new(format!("memory for the first policy and its {count} copies"), "MiB", [first_growth / 1024.0]),
        Figure::new("memory for each further copy", "KiB", [second_growth, third_growth].map(|it| it / count as f64))
            .at_most(2.0),
    ])
}
