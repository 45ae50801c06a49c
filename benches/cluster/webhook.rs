//! The webhook alone, called directly: among a thousand policies, and by fifty clients at once.

use std::time::{Duration, Instant};

use crate::caller::Caller;
use crate::figure::{self, Figure, median, quantile, ratios};
use crate::floor::Floor;
use crate::harness::*;
use crate::{Size, machine, subject};

const POLICIES: usize = 1000;
const CLIENTS: usize = 50;
const ROUNDS: usize = 5;

/// A caller whose every answer is checked.
struct Checked {
    caller: Caller,
    expected: Vec<u8>,
}

impl Checked {
    async fn new(mut caller: Caller, floor: &Floor) -> Result<Self> {
        let expected = caller.post().await?.to_vec();
        subject::expect_answer(&floor.review, &expected, 1)?;
        Ok(Self { caller, expected })
    }

    /// Podtailor's, then the floor's.
    async fn pair(t: &Sandbox, floor: &Floor) -> Result<[Self; 2]> {
        Ok([Self::new(floor.call_podtailor(t).await?, floor).await?, Self::new(floor.call().await?, floor).await?])
    }

    /// In microseconds.
    async fn call(&mut self) -> Result<f64> {
        let started = Instant::now();
        ensure!(self.caller.post().await? == self.expected, "the answer changed");
        Ok(started.elapsed().as_secs_f64() * 1e6)
    }
}

/// Podtailor's time in each round, and the floor's.
async fn one_at_a_time(t: &Sandbox, floor: &Floor, size: Size) -> Result<Vec<Vec<f64>>> {
    machine::quiet(size).await?;
    let mut callers = Checked::pair(t, floor).await?;
    figure::interleave(2, ROUNDS, size.of(1000), async |arm| callers[arm].call().await).await
}

async fn all_at_once(t: &Sandbox, floor: &Floor) -> Result<Vec<Figure>> {
    const ROUND: Duration = Duration::from_millis(700);
    let mut arms = [Vec::new(), Vec::new()];
    for _ in 0..CLIENTS {
        arms.iter_mut().zip(Checked::pair(t, floor).await?).for_each(|(arm, caller)| arm.push(caller));
    }
    let (mut rates, mut slowest) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    for arm in [0, 1].repeat(ROUNDS) {
        let started = Instant::now();
        let clients = arms[arm].iter_mut().map(async |caller| {
            let mut times = Vec::new();
            while started.elapsed() < ROUND {
                times.push(caller.call().await?);
            }
            anyhow::Ok(times)
        });
        let times = futures::future::try_join_all(clients).await?.concat();
        rates[arm].push(times.len() as f64 / started.elapsed().as_secs_f64());
        slowest[arm].push(quantile(&times, 0.99) / 1e3);
    }
    let ([rate, floor_rate], [slow, floor_slow]) = (rates, slowest);
    Ok(vec![
        Figure::ratio("the webhook alone, 50 clients, against the floor", &rate, &floor_rate).at_least(0.5),
        Figure::new("  requests a second", "", rate),
        Figure::new("  the floor", "", floor_rate),
        Figure::new("the webhook alone, 50 clients: 99th percentile", "ms", slow),
        Figure::new("  the floor", "ms", floor_slow),
    ])
}

/// A third each miss the pod by their namespace's name, by its labels, and by the pod's labels.
fn bystander(t: &Sandbox, n: usize) -> Result<Value> {
    let scope = match n % 3 {
        0 => json!({"namespaces": [format!("team-{n}")]}),
        1 => json!({"namespaceSelector": {"matchLabels": {"team": format!("team-{n}")}}}),
        _ => json!({"selector": {"matchLabels": {"app.kubernetes.io/name": format!("app-{n}")}}}),
    };
    t.policy(&format!("bystander-{n}"), subject::policy(n).with(scope))
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let mut floor = Floor::imitate(t, &configuration_of(&t.apply_policy("one", subject::policy(0)).await?)).await?;
    let alone = one_at_a_time(t, &floor, size).await?;
    let crowded = all_at_once(t, &floor).await?;

    let policies = size.of(POLICIES);
    let (applied, ready) =
        machine::until_ready(t, (1..policies).map(|n| bystander(t, n)).collect::<Result<_>>()?).await?;
    floor.path = machine::only_the_shared_configuration(t).await?["webhooks"][0]["clientConfig"]["service"]["path"]
        .text()
        .into();
    let among = one_at_a_time(t, &floor, size).await?;

    // One operator cannot have both sets of policies at once, so each is first held against the floor of its own time.
    let base = median(&ratios(&alone[0], &alone[1]));
    let growth: Vec<_> = ratios(&among[0], &among[1]).iter().map(|ratio| ratio / base).collect();
    let mut figures = vec![
        Figure::new(format!("the webhook alone, 1 among {policies} policies against 1"), "x", growth).at_most(1.5),
        Figure::new("  1 policy", "µs", alone[0].clone()),
        Figure::new("  the floor then", "µs", alone[1].clone()),
        Figure::new(format!("  1 among {policies}"), "µs", among[0].clone()),
        Figure::new("  the floor then", "µs", among[1].clone()),
        Figure::ratio("those policies until all are Ready, against applying them", &[ready], &[applied]).at_most(3.0),
        Figure::new("  until all are Ready", "s", [ready]),
    ];
    figures.extend(crowded);
    Ok(figures)
}
