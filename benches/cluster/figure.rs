//! Results, their spread, and the lines that show them beside the targets.

use std::fmt;

pub struct Figure {
    what: String,
    unit: &'static str,
    /// One for each round. The result is their median.
    rounds: Vec<f64>,
    target: Option<Target>,
}

#[derive(Clone, Copy)]
enum Target {
    Median(f64),
    LeastMedian(f64),
    EveryRound(f64),
}

impl Figure {
    pub fn new(what: impl Into<String>, unit: &'static str, rounds: impl Into<Vec<f64>>) -> Self {
        Self { what: what.into(), unit, rounds: rounds.into(), target: None }
    }

    /// Each round of one arm against the same round of the other.
    pub fn ratio(what: impl Into<String>, ours: &[f64], theirs: &[f64]) -> Self {
        Self::new(what, "x", ratios(ours, theirs))
    }

    /// A promise of "within so many seconds", which the slowest round must keep too.
    pub fn within(seconds: f64, what: impl Into<String>, rounds: Vec<f64>) -> Self {
        Self { target: Some(Target::EveryRound(seconds)), ..Self::new(what, "s", rounds) }
    }

    pub fn at_most(self, target: f64) -> Self {
        Self { target: Some(Target::Median(target)), ..self }
    }

    pub fn at_least(self, target: f64) -> Self {
        Self { target: Some(Target::LeastMedian(target)), ..self }
    }

    pub fn is_miss(&self) -> bool {
        let (result, limit) = match self.target {
            None => return false,
            Some(Target::LeastMedian(limit)) => (-median(&self.rounds), -limit),
            Some(Target::Median(limit)) => (median(&self.rounds), limit),
            Some(Target::EveryRound(limit)) => (quantile(&self.rounds, 1.0), limit),
        };
        result.is_nan() || result > limit
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { what, unit, rounds, target } = self;
        let (least, result, most) = (quantile(rounds, 0.0), median(rounds), quantile(rounds, 1.0));
        let digits = match result {
            0.0 | 100.0.. => 0,
            10.0.. => 1,
            ..0.1 => 3,
            _ => 2,
        };
        let spread = if rounds.len() > 1 { format!("{least:.digits$} to {most:.digits$}") } else { String::new() };
        let verdict = if self.is_miss() { "MISSED" } else { "met" };
        let target = match target {
            None => String::new(),
            Some(Target::LeastMedian(limit)) => format!("{verdict}: at least {limit} {unit}"),
            Some(Target::Median(limit)) => format!("{verdict}: at most {limit} {unit}"),
            Some(Target::EveryRound(limit)) => format!("{verdict}: always within {limit} {unit}"),
        };
        formatter.write_str(&line([what, &format!("{result:.digits$} {unit}"), &spread, &target]))
    }
}

pub fn header() -> String {
    line(["MEASURE", "MEDIAN", "SPREAD", "TARGET"])
}

/// The widths are fixed, so that each row can be printed as soon as it is measured.
fn line([what, result, spread, target]: [&str; 4]) -> String {
    format!("{what:<62} {result:<11} {spread:<17} {target}").trim_end().to_owned()
}

pub fn ratios(ours: &[f64], theirs: &[f64]) -> Vec<f64> {
    ours.iter().zip(theirs).map(|(ours, theirs)| ours / theirs).collect()
}

pub fn median(samples: &[f64]) -> f64 {
    quantile(samples, 0.5)
}

/// By nearest rank, and the higher of two that are equally near.
pub fn quantile(samples: &[f64], fraction: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (sorted.len().saturating_sub(1) as f64 * fraction).round() as usize;
    sorted.get(rank).copied().unwrap_or(f64::NAN)
}

/// Takes one sample of each arm in turn, so that all meet the same noise. Gives each arm's median in each round.
pub async fn interleave(
    arms: usize,
    rounds: usize,
    samples: usize,
    mut sample: impl AsyncFnMut(usize) -> anyhow::Result<f64>,
) -> anyhow::Result<Vec<Vec<f64>>> {
    let mut medians = vec![Vec::new(); arms];
    for _ in 0..rounds {
        let mut round = vec![Vec::new(); arms];
        for turn in 0..samples {
            // Forwards and backwards by turns, so that no arm always pays for the garbage of the same neighbour.
            for step in 0..arms {
                let arm = if turn % 2 == 0 { (turn / 2 + step) % arms } else { (turn / 2 + arms - step) % arms };
                round[arm].push(sample(arm).await?);
            }
        }
        medians.iter_mut().zip(&round).for_each(|(medians, samples)| medians.push(median(samples)));
    }
    Ok(medians)
}
