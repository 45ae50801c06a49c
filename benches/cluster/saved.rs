//! Whether `podtailor status --local` grows in step with its input.

use std::time::Instant;

use crate::figure::Figure;
use crate::harness::*;
use crate::{Size, machine};

const ROUNDS: usize = 5;

/// Each Service has one pod, all in one namespace. With no EndpointSlices saved, each must find its pod by the labels.
fn input(t: &Sandbox, services: usize) -> Result<String> {
    let pair = |number: usize| {
        let name = format!("web-{number}");
        let labels = json!({"tier": "web", "app": name});
        let service =
            json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": {"selector": labels}});
        let pod = json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": labels},
            "spec": {"nodeName": NODE, "containers": [{"name": "app", "image": BUSYBOX}]},
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]},
        });
        [service, pod]
    };
    let documents = Vec::from_iter((0..services).flat_map(pair).map(|object| podtailor::manifest::to_yaml(&object)));
    t.file(&format!("saved-{services}.yaml"), &documents.join("---\n"))
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let [many, few] = [10_000, 1000].map(|count| size.of(count));
    let mut arms = [(many, input(t, many)?, Vec::new()), (few, input(t, few)?, Vec::new())];
    machine::quiet(size).await?;
    for _ in 0..size.of(ROUNDS) {
        for (services, file, times) in &mut arms {
            let started = Instant::now();
            let output = t.podtailor(&["status", "--local", "-f", file, "-o", "json"]).await?;
            times.push(started.elapsed().as_secs_f64() * 1e3);
            let found = output.stdout.matches(": 1, and none is a ready endpoint").count();
            ensure!(found == *services, "{found} of {services} Services found their pod: {}", output.stderr);
        }
    }
    let title = format!("status --local, {many} Services and pods against {few}");
    let growth = Figure::ratio(title, &arms[0].2, &arms[1].2).at_most(12.0);
    let each = arms.map(|(services, _, times)| Figure::new(format!("  {services} Services"), "ms", times));
    Ok([growth].into_iter().chain(each).collect())
}
