//! `podtailor wait`: watches until everything is Ready, something is Failed, or the time runs out.

mod display;
mod logs;
mod tracker;

use std::time::{Duration, Instant};

use humantime::format_duration;
use tokio::time::{sleep, timeout};

use self::display::Display;
use self::tracker::{Patience, Tracker, WaitEnding};
use super::connection::{self, Connection};
use super::verdicts::{ObjectSelection, ReportFormat, SelectionArgs, VerdictReport, VerdictRow, Watches, exit_for};
use super::{CommandError, Exit, output};
use crate::cluster::Api;
use crate::inventory::Timestamp;
use crate::readiness::ReadyState;

const EXAMPLES: &str = "\
Examples:
  podtailor wait deploy/web job/migrate
  kubectl apply -f app/ && podtailor wait -f app/ --fail-fast --stable 20s
  helm get manifest shop | podtailor wait -f - --fail-fast --logs
  podtailor wait pvc/data --for=jsonpath='{.status.phase}'=Bound
  podtailor wait -n shop -l app=web --timeout 10m

Exit codes: 0 all are Ready, 1 one is Failed, 2 an error, 3 the time ran out.";

/// The first look at the cluster gets this long, however short the timeout.
const FIRST_LOOK: Duration = Duration::from_secs(10);
/// How often the records at hand are judged again when nothing changes, since some rules depend on the clock.
const TICK: Duration = Duration::from_millis(250);
/// One change in the cluster arrives through several watches. A short pause lets them catch up with each other.
const GATHER: Duration = Duration::from_millis(50);

/// Wait until workloads or other objects are really ready, and say what holds them up
#[derive(clap::Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct WaitArgs {
    #[command(flatten)]
    choice: SelectionArgs,
    /// Give up after this long; 0 looks once
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,
    /// Exit 1 once a cause has lasted this long; a probe gets 60s more, and a pull 20s [default when given: 10s]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "10s")]
    fail_fast: Option<Duration>,
    /// Need Ready to hold this long, with no container restarting
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    stable: Option<Duration>,
    /// On failure, print the last lines of each container that is to blame [default when given: 20]
    #[arg(long, value_name = "LINES", num_args = 0..=1, require_equals = true, default_missing_value = "20")]
    logs: Option<u32>,
    /// How to print the result; all but the table are printed once, at the end
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value_t)]
    output: ReportFormat,
    #[command(flatten)]
    connection: Connection,
}

fn duration(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text).map_err(|_| "write a number with a unit, such as 30s, 5m or 1h30m".to_owned())
}

/// A value after a flag that needs none would be taken for an object.
fn refuse_detached_values(args: &WaitArgs) -> Result<(), CommandError> {
    for word in &args.choice.targets {
        let flag = match word.parse::<u32>() {
            Ok(_) if args.logs.is_some() => "--logs",
            _ if args.fail_fast.is_some() && duration(word).is_ok() => "--fail-fast",
            _ => continue,
        };
        return Err(format!("write {flag}={word}, with the =; or KIND/{word}, if that is a name").into());
    }
    Ok(())
}

pub fn run(args: WaitArgs) -> Result<Exit, CommandError> {
    if let Some(stable) = args.stable.filter(|stable| !stable.is_zero() && *stable >= args.timeout) {
        let stable = format_duration(stable);
        let timeout = format_duration(args.timeout);
        return Err(format!("--stable {stable} cannot pass within --timeout {timeout}; raise --timeout").into());
    }
    refuse_detached_values(&args)?;
    let input = args.choice.input()?;
    connection::block_on(async {
        let started = Instant::now();
        let client = args.connection.client().await?;
        let silent = |_| "the cluster did not answer in time; check --context and --kubeconfig";
        let first_look = async {
            let selection = args.choice.selection(&input, &client).await?;
            Watches::start(client.clone(), &selection, None).await.map(|watches| (selection, watches))
        };
        let (selection, mut watches) = timeout(args.timeout.max(FIRST_LOOK), first_look).await.map_err(silent)??;
        watches.judge.recall_ended_jobs(&selection, Timestamp::now());
        let (exit, rows) = follow(&args, &mut watches, &selection, started).await?;
        if let Some(lines) = args.logs {
            logs::show(&Api::new(client), &rows, lines).await;
        }
        Ok(exit)
    })
}

async fn follow(
    args: &WaitArgs,
    watches: &mut Watches,
    selection: &ObjectSelection,
    started: Instant,
) -> Result<(Exit, Vec<VerdictRow>), CommandError> {
    let report = VerdictReport::new(args.output, selection);
    let mut display = Display::new(report, args.timeout);
    let mut tracker = Tracker::new(Patience { fail_fast: args.fail_fast, stable: args.stable.unwrap_or_default() });

    if watches.judge.rows(selection, Timestamp::now()).is_empty() && !selection.awaits_creation() {
        if !selection.awaits_deletion() {
            return Err(selection.nothing_found());
        }
        return display.finish(&[]).map(|()| (Exit::Done, Vec::new()));
    }
    loop {
        let outage = watches.outage()?;
        let elapsed = started.elapsed();
        display.remark(outage.as_deref(), watches.unwatched())?;
        tracker.observe(watches.judge.rows(selection, Timestamp::now()), elapsed);
        if outage.is_some() {
            tracker.restart_clocks(elapsed);
        }
        let rows = tracker.rows();
        let is_late = elapsed >= args.timeout;
        let ending = if outage.is_none() { tracker.ending(elapsed) } else { None };
        if ending.is_some() || is_late {
            display.finish(&rows)?;
            return Ok((conclude(ending, &rows, selection, args), rows));
        }
        display.update(&rows, elapsed)?;
        if timeout(TICK, watches.changed()).await.is_ok() {
            sleep(GATHER).await;
        }
    }
}

/// Says on standard error why the wait failed, so that a log which keeps only that still has the cause.
fn conclude(ending: Option<WaitEnding>, rows: &[VerdictRow], selection: &ObjectSelection, args: &WaitArgs) -> Exit {
    let report = VerdictReport::new(args.output, selection);
    let by_states = exit_for(rows, selection);
    let failed: Vec<_> = rows.iter().filter(|row| row.verdict.state == ReadyState::Failed).collect();
    match ending {
        Some(WaitEnding::Ready) => by_states,
        Some(WaitEnding::CauseLasted(row, allowed)) => {
            output::error(format!("gave up after {} of this cause: {}", format_duration(allowed), report.line(&row)));
            Exit::Failed
        }
        _ if !failed.is_empty() => {
            failed.into_iter().for_each(|row| output::error(report.line(row)));
            Exit::Failed
        }
        _ => {
            let waiting: Vec<_> = rows.iter().filter(|row| row.verdict.state == ReadyState::Progressing).collect();
            let timed_out = format!("timed out after {}", format_duration(args.timeout));
            waiting.iter().for_each(|row| output::error(format!("{timed_out}: {}", report.line(row))));
            match args.stable {
                _ if !waiting.is_empty() => {}
                Some(stable) if !rows.is_empty() => {
                    output::error(format!("{timed_out}: Ready has not held for {}", format_duration(stable)));
                }
                _ => output::error(timed_out),
            }
            if by_states == Exit::Error { by_states } else { Exit::NotReady }
        }
    }
}
