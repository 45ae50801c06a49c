//! The leader among 200 policies that each reach 200 namespaces, which hold 5,000 pods.

use std::time::{Duration, Instant};

use crate::figure::Figure;
use crate::harness::*;
use crate::reactions::{moment, reaction};
use crate::replica::{self, Replica};
use crate::{Size, machine, subject};

const ROUNDS: usize = 3;
const CHANGES: usize = 30;

/// Seconds from an edit until a pod has it.
async fn edit(t: &Sandbox, policy: &str, value: &str) -> Result<f64> {
    let edit = t.patch("PodDefaults", policy, json!({"spec": {"template": {"metadata": {"labels": {"edit": value}}}}}));
    let has_it = async || Ok(t.dry_run(subject::web_pod("web")).await?.object["metadata"]["labels"]["edit"] == value);
    reaction("a pod to get the edit", edit, has_it).await
}

/// The share of a core that the leader takes while a pod's labels and readiness change once a second.
async fn cost_of_changes(t: &Sandbox, pod: &str, size: Size) -> Result<f64> {
    let leader = Replica::leader(t).await?;
    let cpu = async || anyhow::Ok(machine::sum(&leader.metrics(t).await?, "process_cpu_seconds_total", |_| true));
    machine::quiet(size).await?;
    let (before, started, mut seconds) = (cpu().await?, Instant::now(), tokio::time::interval(Duration::from_secs(1)));
    for change in 0..size.of(CHANGES) {
        seconds.tick().await;
        let ready = json!({"type": "Ready", "status": if change % 2 == 0 { "True" } else { "False" }});
        t.patch(
            "Pod",
            &format!("{pod}/status"),
            json!({"metadata": {"labels": {"change": change.to_string()}}, "status": {"conditions": [ready]}}),
        )
        .await?;
    }
    seconds.tick().await;
    Ok((cpu().await? - before) / started.elapsed().as_secs_f64())
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let (count, mut places) = (size.of(200).max(2), vec![t.clone()]);
    for n in 1..count {
        places.push(t.another_namespace(&n.to_string(), json!({})).await?);
    }
    let policy = |n: usize| {
        let spec = json!({"namespaceSelector": {}, "webhook": {"timeoutSeconds": 10}, "template": {"metadata": null}});
        t.policy(&n.to_string(), subject::policy(n).with(spec))
    };
    let (_, ready) = machine::until_ready(t, (0..count).map(policy).collect::<Result<_>>()?).await?;
    // Each has labels of its own, which is the most that there can be to match.
    let pods = size.of(5000);
    let pod = |n| subject::web_pod(&format!("web-{n}")).with(json!({"spec": {"schedulerName": "none"}}));
    machine::concurrently(0..pods, async |n| places[n % count].create(pod(n)).await).await?;
    t.wait_for("PodDefaults", &t.name("1"), "count the pods", |policy| policy["status"]["pods"]["matched"] == pods)
        .await?;
    let cost = cost_of_changes(t, "web-0", size).await?;

    let (mut edits, mut after_a_change, mut rewritten) = (Vec::new(), Vec::new(), Vec::new());
    let writes = async || machine::requests(t, &["APPLY", "PATCH", "PUT"], &["podtemplates"]).await;
    for round in 0..size.of(ROUNDS) {
        machine::quiet(size).await?;
        edits.push(edit(t, &t.name("0"), &format!("steady-{round}")).await?);
        t.wait_ready("PodDefaults", &t.name("0")).await?;
        replica::settled(t).await?;
        machine::quiet(size).await?;

        let (leader, before) = (Replica::leader(t).await?.name, writes().await?);
        t.operator().delete("Pod", &leader).await?;
        moment("the Lease to pass", async || Ok(![&*leader, ""].contains(&&*replica::lease_holder(t).await?))).await?;
        after_a_change.push(edit(t, &t.name("0"), &format!("new-leader-{round}")).await?);
        t.wait_ready("PodDefaults", &t.name("0")).await?;
        replica::settled(t).await?;
        machine::quiet(size).await?;
        rewritten.push(writes().await? - before - count as f64);
    }
    let memory = machine::sum(&Replica::leader(t).await?.metrics(t).await?, "process_resident_memory_bytes", |_| true);
    Ok(vec![
        Figure::within(3.0, format!("an edit reaches pods, among {count} policies in {count} namespaces"), edits),
        Figure::within(3.0, "  the same, just after a change of leader", after_a_change),
        Figure::new("  other PodTemplates that the new leader writes", "", [rewritten.iter().sum()]).at_most(0.0),
        Figure::new(format!("one pod of {pods} changing each second"), "cores", [cost]).at_most(0.03),
        Figure::new("  the leader's memory", "MiB", [memory / f64::from(1 << 20)]),
        Figure::new("  from applying the policies until all are Ready", "s", [ready]),
    ])
}
