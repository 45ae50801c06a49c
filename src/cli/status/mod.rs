//! `podtailor status`: one verdict for each object, now.

mod outdated;

use super::connection::{self, Connection};
use super::verdicts::{self, Judge, ObjectSelection, ReportFormat, SelectionArgs, VerdictReport, Watches};
use super::{CommandError, Exit, output};
use crate::inventory::Timestamp;

const EXAMPLES: &str = "\
Examples:
  podtailor status -n shop
  podtailor status deploy/web job/migrate -o json
  podtailor status svc,pvc,cronjobs
  kubectl get deploy,rs,pods,events -o yaml | podtailor status --local -f -
  podtailor status --outdated -o name | xargs -r kubectl rollout restart

Exit codes: 0 all are Ready, 1 one is Failed, 2 an error, 3 not ready yet. With --outdated, 0 or 2.";

/// Say whether workloads or other objects are really ready, and if not, why
#[derive(clap::Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct StatusArgs {
    #[command(flatten)]
    choice: SelectionArgs,
    /// Judge the objects in -f as they were saved, with no cluster; causes come from its Pods, ReplicaSets, Events and Nodes
    #[arg(long, requires = "filename")]
    local: bool,
    /// List the workloads with pods that lack a policy's current revision
    #[arg(long, conflicts_with_all = ["local", "rules"])]
    outdated: bool,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value_t)]
    output: ReportFormat,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(mut args: StatusArgs) -> Result<Exit, CommandError> {
    if args.outdated && args.choice.all_kinds.replace(false) == Some(true) {
        return Err("--outdated lists only workloads, so it cannot be used with --all-kinds; leave that out".into());
    }
    if args.local {
        let (judge, selection) = verdicts::read_saved(&args.choice)?;
        return show(&args, &judge, &selection);
    }
    let input = args.choice.input()?;
    connection::block_on(async {
        let client = args.connection.client().await?;
        let selection = args.choice.selection(&input, &client).await?;
        if args.outdated {
            return outdated::show(args.output, &selection, client).await;
        }
        let watches = Watches::start(client, &selection, None).await?;
        show(&args, &watches.judge, &selection)
    })
}

fn show(args: &StatusArgs, judge: &Judge, selection: &ObjectSelection) -> Result<Exit, CommandError> {
    let rows = judge.rows(selection, Timestamp::now());
    if rows.is_empty() && !selection.awaits_deletion() {
        return Err(selection.nothing_found());
    }
    output::print(&VerdictReport::new(args.output, selection).of(&rows))?;
    Ok(verdicts::exit_for(&rows, selection))
}
