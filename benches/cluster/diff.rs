//! Whether `podtailor diff` grows in step with the workloads that it asks the API server about.

use std::time::Instant;

use crate::figure::Figure;
use crate::harness::*;
use crate::{Size, footprint, machine, subject};

const ROUNDS: usize = 3;

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let arms = [(t.clone(), size.of(1000)), (t.another_namespace("few", json!({})).await?, size.of(100))];
    for (place, count) in &arms {
        let idle = |n| footprint::deployment(n).with(json!({"spec": {"replicas": 0}}));
        machine::concurrently(0..*count, async |n| place.create(idle(n)).await).await?;
    }
    let scope = json!({"namespaceSelector": {}, "podTemplate": {"enabled": false}});
    t.apply_policy("fleet", subject::policy(0).with(scope.clone())).await?;
    let edit = t.file("edit.json", &t.policy("fleet", subject::policy(1).with(scope))?.to_string())?;
    machine::quiet(size).await?;
    let mut times = [Vec::new(), Vec::new()];
    for arm in [0, 1].repeat(size.of(ROUNDS)) {
        let ((place, count), started) = (&arms[arm], Instant::now());
        let printed = t.podtailor(&["diff", "-f", &edit, "-n", &place.namespace]).await?.success()?;
        times[arm].push(started.elapsed().as_secs_f64());
        ensure!(printed.starts_with(&format!("{count} of {count} ")), "{printed}");
    }
    Ok(vec![
        Figure::ratio(format!("diff, {} workloads against {}", arms[0].1, arms[1].1), &times[0], &times[1])
            .at_most(12.0),
        Figure::new(format!("  {} workloads", arms[0].1), "s", &*times[0]),
    ])
}
