//! What pods miss when the node of one replica is lost, and when those of both are.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};

use crate::failures::{ADDED_NODES, lose, move_replicas_to_the_added_nodes, with_failing_nodes};
use crate::figure::Figure;
use crate::harness::*;
use crate::replica::{self, Replica};
use crate::{Size, machine};

const PODS_A_SECOND: u32 = 5;
/// The load goes on until pods have got their policy for this long without a miss.
const CALM: Duration = Duration::from_secs(10);

/// For each pod that went without its policy, the seconds from the failure to its creation.
async fn misses(t: &Sandbox, failures: &[(&str, &str)]) -> Result<Vec<f64>> {
    let started = Instant::now();
    let missed = RefCell::new(Vec::new());
    let create = async |()| {
        let sent = started.elapsed();
        let reply = t.dry_run(pod("load")).await;
        if !reply.is_ok_and(|reply| reply.object["metadata"]["labels"]["tailored"] == "yes") {
            missed.borrow_mut().push(sent);
        }
    };
    let recovery = async {
        lose(t, failures).await?;
        eventually("pods to get their policy again", async || {
            let last_miss = missed.borrow().iter().max().copied().unwrap_or_default();
            ensure!(started.elapsed() > last_miss + CALM, "a pod has just missed it");
            Ok(())
        })
        .await
    };
    // Pods are sent at a fixed rate, since real controllers do not wait for each other's slow answers.
    let ticks = stream::repeat(()).then(|()| tokio::time::sleep(Duration::from_secs(1) / PODS_A_SECOND));
    tokio::select! {
        outcome = recovery => outcome?,
        () = ticks.for_each_concurrent(None, create) => {}
    }
    Ok(missed.take().iter().map(Duration::as_secs_f64).collect())
}

/// The API server keeps its connection to one replica, so the loss of the other's node would go unnoticed.
async fn node_that_is_called(t: &Sandbox) -> Result<String> {
    let calls = async |replica: &Replica| {
        anyhow::Ok(machine::sum(&replica.metrics(t).await?, "podtailor_admission_requests_total", |_| true))
    };
    for replica in Replica::all(t).await? {
        let before = calls(&replica).await?;
        t.dry_run(pod("load")).await?;
        if calls(&replica).await? > before {
            return Ok(t.operator().get("Pod", &replica.name).await?["spec"]["nodeName"].text().to_owned());
        }
    }
    bail!("the API server called neither replica when it was watched")
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    t.apply_policy("label", json!({"template": {"metadata": {"labels": {"tailored": "yes"}}}})).await?;
    let mut figures = Vec::new();
    for (whose, are_both_lost) in [("the called replica's node", false), ("both replicas' nodes", true)] {
        move_replicas_to_the_added_nodes(t).await?;
        replica::settled(t).await?;
        machine::quiet(size).await?;
        let lost = if are_both_lost {
            Vec::from(ADDED_NODES.map(str::to_owned))
        } else {
            vec![eventually("a replica to be called", async || node_that_is_called(t).await).await?]
        };
        let failures = Vec::from_iter(lost.iter().map(|node| ("kill", node.as_str())));
        let missed = with_failing_nodes(t, misses(t, &failures)).await?;
        let last = missed.iter().copied().fold(0.0, f64::max);
        figures.push(Figure::within(90.0, format!("pods get their policy again, after losing {whose}"), vec![last]));
        figures.push(Figure::new(format!("  pods missed, at {PODS_A_SECOND} a second"), "", [missed.len() as f64]));
    }
    Ok(figures)
}
