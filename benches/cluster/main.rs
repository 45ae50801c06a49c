//! Measures the operator on the local cluster. Run it with `make bench`; docs/performance.md gives the method.

#[path = "../../e2e/tests/operations/costly_tenant.rs"]
mod costly_tenant;
#[path = "../../e2e/tests/world/failures.rs"]
mod failures;
#[allow(dead_code)]
#[path = "../../e2e/tests/harness/mod.rs"]
mod harness;
#[allow(dead_code)]
#[path = "../../e2e/tests/operations/replica.rs"]
mod replica;

mod caller;
mod callgrind;
mod checks;
mod copies;
mod creation;
mod diff;
mod engine;
mod environments;
mod figure;
mod floor;
mod floor_server;
mod footprint;
mod instructions;
mod leader;
mod machine;
mod namespaces;
mod nodes;
mod previews;
mod reactions;
mod render;
mod replicas;
mod rollout;
mod saved;
mod stand_in;
mod subject;
mod teams;
mod tenant;
mod wait;
mod webhook;

use std::process::ExitCode;

use clap::Parser;
use futures::FutureExt;
use futures::future::LocalBoxFuture;

use self::figure::Figure;
use self::harness::*;

#[derive(Parser)]
struct Args {
    /// The rows to run [default: all but copies, leader, teams, scale, objects, rollout and nodes]
    #[arg(value_parser = ROWS.map(|(name, _)| name))]
    rows: Vec<String>,
    /// Divides every count, for trying the benchmark itself. The figures then mean nothing
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    shrink: u16,
    /// The row `engine` starts this program again for each sample.
    #[arg(long, hide = true, num_args = 2, value_names = ["SHAPE", "BYTES"])]
    engine_sample: Vec<String>,
    /// The floor is this program too, started in a pod or under callgrind.
    #[arg(long, hide = true)]
    serve_floor: bool,
    /// cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy)]
struct Size(usize);

impl Size {
    fn is_full(self) -> bool {
        self.0 == 1
    }

    fn of(self, full: usize) -> usize {
        full.div_ceil(self.0)
    }
}

type Row = fn(&Sandbox, Size) -> LocalBoxFuture<Result<Vec<Figure>>>;

/// A cluster takes minutes to delete what these make, or they need more nodes. So they run only by name, and `make bench` gives each its own.
const LARGE: [&str; 7] = ["copies", "leader", "teams", "scale", "objects", "rollout", "nodes"];
const ROWS: [(&str, Row); 26] = [
    ("idle", |t, size| footprint::idle(t, size).boxed_local()),
    ("creation", |t, size| creation::measure(t, size).boxed_local()),
    ("tailoring", |t, size| creation::tailoring(t, size).boxed_local()),
    ("guarded", |t, size| namespaces::guarded(t, size).boxed_local()),
    ("agent", |t, size| namespaces::agent(t, size).boxed_local()),
    ("render", |t, size| render::measure(t, size).boxed_local()),
    ("previews", |t, size| previews::measure(t, size).boxed_local()),
    ("checks", |t, size| checks::measure(t, size).boxed_local()),
    ("engine", |t, size| engine::measure(t, size).boxed_local()),
    ("environments", |t, size| environments::measure(t, size).boxed_local()),
    ("reactions", |t, size| reactions::measure(t, size).boxed_local()),
    ("replicas", |t, size| replicas::measure(t, size).boxed_local()),
    ("unselected", |t, size| creation::unselected(t, size).boxed_local()),
    ("webhook", |t, size| webhook::measure(t, size).boxed_local()),
    ("instructions", |t, size| instructions::measure(t, size).boxed_local()),
    ("diff", |t, size| diff::measure(t, size).boxed_local()),
    ("wait", |t, size| wait::measure(t, size).boxed_local()),
    ("saved", |t, size| saved::measure(t, size).boxed_local()),
    ("tenant", |t, size| tenant::measure(t, size).boxed_local()),
    ("leader", |t, size| leader::measure(t, size).boxed_local()),
    ("teams", |t, size| teams::measure(t, size).boxed_local()),
    ("objects", |t, size| namespaces::objects(t, size).boxed_local()),
    ("copies", |t, size| copies::measure(t, size).boxed_local()),
    ("scale", |t, size| footprint::at_scale(t, size).boxed_local()),
    ("rollout", |t, size| rollout::measure(t, size).boxed_local()),
    ("nodes", |t, size| nodes::measure(t, size).boxed_local()),
];

/// Prints a row's figures, and says whether they meet their targets.
async fn run(t: &Sandbox, row: Row, size: Size) -> Result<bool> {
    eventually("earlier policies to go", async || {
        ensure!(t.list("MutatingWebhookConfiguration", "").await?.is_empty(), "they would slow every pod");
        Ok(())
    })
    .await?;
    t.create_namespace(json!({})).await?;
    let figures = row(t, size).await?;
    figures.iter().for_each(|figure| println!("{figure}"));
    Ok(!figures.iter().any(Figure::is_miss))
}

fn main() -> Result<ExitCode> {
    let Args { rows, shrink, engine_sample, serve_floor, .. } = Args::parse();
    if let [shape, bytes] = &engine_sample[..] {
        return engine::sample(shape, bytes.parse()?).map(|()| ExitCode::SUCCESS);
    }
    if serve_floor {
        return floor_server::run().map(|()| ExitCode::SUCCESS);
    }
    run_rows(&rows, Size(shrink.into()))
}

#[tokio::main(flavor = "current_thread")]
async fn run_rows(rows: &[String], size: Size) -> Result<ExitCode> {
    // Without this, it would act on whichever cluster the user's kube context names.
    std::env::var("CLUSTER_STATE").context("this needs the local cluster; run `make bench`")?;
    let mut t = Sandbox::connect().await?;
    println!("{}\n\n{}", machine::describe(&t).await?, figure::header());
    let mut faulty = Vec::new();
    for (name, row) in ROWS
        .into_iter()
        .filter(|(name, _)| rows.is_empty() && !LARGE.contains(name) || rows.iter().any(|row| row == name))
    {
        // What the last row made goes with the cluster.
        t.clean_up().await?;
        t = Sandbox::connect().await?;
        let outcome = run(&t, row, size).await.inspect_err(|error| eprintln!("error: {name}: {error:#}"));
        if !outcome.unwrap_or_default() {
            faulty.push(name);
        }
    }
    if faulty.is_empty() {
        println!("\nEvery target is met.");
        return Ok(ExitCode::SUCCESS);
    }
    println!("\nMissed a target or did not finish: {}", faulty.join(", "));
    Ok(ExitCode::FAILURE)
}
