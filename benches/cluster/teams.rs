//! 2,000 team policies in 500 namespaces.

use crate::creation::{Arm, race};
use crate::figure::Figure;
use crate::harness::*;
use crate::reactions::reaction;
use crate::{Size, footprint, machine, subject};

const EACH: usize = 4;
const ROUNDS: usize = 5;

/// The cluster cannot be full and empty at once, so each state is timed against a namespace that nothing reaches.
async fn creation(team: &Sandbox, changes: usize, unreached: &Sandbox, size: Size) -> Result<Vec<f64>> {
    let arms = [Arm::new("a team's namespace", team.clone(), changes), Arm::new("no policy", unreached.clone(), 0)];
    let rounds = race(&arms, size).await?;
    Ok(crate::figure::ratios(&rounds[0], &rounds[1]))
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let unreached = t.another_namespace("none", json!({})).await?;
    let one = t.apply_policy("one", subject::policy(0)).await?;
    let under_one = creation(t, 1, &unreached, size).await?;
    t.delete("PodDefaults", &one).await?;

    let teams = Vec::from_iter((1..size.of(500)).map(|n| t.within(&t.name(&n.to_string()))).chain([t.clone()]));
    machine::concurrently(&teams[..teams.len() - 1], async |team| {
        team.create_namespace(json!({})).await.map(Value::from)
    })
    .await?;
    let policies =
        teams.iter().flat_map(|team| (0..EACH).map(|n| team.team_policy(&format!("p{n}"), subject::policy(n))));
    let (_, ready) = machine::until_ready(t, policies.collect::<Result<_>>()?).await?;
    // The deleted policy's configuration makes a second call until the garbage collector has come.
    machine::only_the_shared_configuration(t).await?;
    let among_all = creation(t, EACH, &unreached, size).await?;

    let mut edits = Vec::new();
    for round in (0..size.of(ROUNDS)).map(|round| round.to_string()) {
        let edit = t.patch(
            "NamespacedPodDefaults",
            "p0",
            json!({"spec": {"template": {"metadata": {"labels": {"edit": round}}}}}),
        );
        let has_it =
            async || Ok(t.dry_run(subject::web_pod("web")).await?.object["metadata"]["labels"]["edit"] == round);
        edits.push(reaction("a pod to get the edit", edit, has_it).await?);
        t.wait_ready("NamespacedPodDefaults", "p0").await?;
    }
    let title = format!("pod creation among {} team policies, against 1 policy", teams.len() * EACH);
    Ok(vec![
        Figure::ratio(title, &among_all, &under_one).at_most(1.2),
        Figure::within(3.0, "  an edit reaches pods", edits),
        Figure::new("  the larger replica at its peak", "MiB", [footprint::peak(t).await? / 1024.0]).at_most(64.0),
        Figure::new("  from applying the policies until all are Ready", "s", [ready]),
    ])
}
