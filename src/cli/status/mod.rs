//! `podtailor status`: one verdict for each workload, now.

mod outdated;

use super::cluster::{self, Connection};
use super::preview::{Contents, Reader, World};
use super::survey::{self, Age, Choice, Feed, Format, Report, Selection, Snapshot};
use super::{Error, Exit, output};
use crate::readiness::record::Timestamp;

const EXAMPLES: &str = "\
Examples:
  podtailor status -n shop
  podtailor status deploy/web job/migrate -o json
  kubectl get deploy,rs,pods,events -o yaml | podtailor status --local -f -
  podtailor status --outdated -o name | xargs -r kubectl rollout restart

Exit codes: 0 all are Ready, 1 one is Failed, 2 an error, 3 not ready yet. With --outdated, 0 or 2.";

/// Say whether workloads are really ready, and if not, why
#[derive(clap::Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    /// Judge the objects in -f as they were saved, with no cluster; causes come from its Pods, ReplicaSets, Events and Nodes
    #[arg(long, requires = "filename")]
    local: bool,
    /// List the workloads with pods that lack a policy's current revision
    #[arg(long, conflicts_with = "local")]
    outdated: bool,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    if args.local {
        let (snapshot, selection) = survey::read_snapshot(&args.choice)?;
        return show(&args, &snapshot, &selection);
    }
    let objects = args.choice.files.headings()?;
    cluster::block_on(async {
        let client = args.connection.client().await?;
        let selection = args.choice.selection(&objects, args.choice.namespace.in_cluster(&client))?;
        let mut feed = Feed::start(&client, &selection);
        if args.outdated {
            return show_outdated(&args, feed, &selection, Reader(client)).await;
        }
        feed.load().await?;
        show(&args, &feed.snapshot(Age::JustLoaded), &selection)
    })
}

fn show(args: &Args, snapshot: &Snapshot, selection: &Selection) -> Result<Exit, Error> {
    let rows = snapshot.rows(selection, Timestamp::now());
    if rows.is_empty() {
        return Err(selection.nothing_found());
    }
    output::print(&Report::new(args.output, selection).of(&rows))?;
    Ok(survey::exit_for(&rows))
}

async fn show_outdated(args: &Args, mut feed: Feed, selection: &Selection, reader: Reader) -> Result<Exit, Error> {
    if args.output == Format::Name && selection.spans_namespaces() {
        // kubectl would restart the workloads of those names in its own namespace.
        return Err(Error::message("-o name gives no namespaces; take one at a time with -n, or use -o json"));
    }
    feed.require_pods();
    feed.load().await?;
    let world = World::of_cluster(&reader, selection.only_namespace(), Contents::default()).await?;
    outdated::show(Report::new(args.output, selection), &feed.snapshot(Age::JustLoaded), selection, &world)?;
    Ok(Exit::Done)
}
