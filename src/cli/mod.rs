//! The command line: one module per command, each with its arguments and its `run`.

mod cleanup;
mod completions;
mod convert;
mod crds;
mod diff;
mod explain;
mod lint;
mod preview;
mod render;
mod run;
mod status;
mod test;
mod verdicts;
mod wait;
mod wording;

pub mod connection;
pub mod exit;
pub mod input;
pub mod output;
pub mod target;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use exit::{CommandError, Exit};

const AFTER_HELP: &str = "\
Examples:
  podtailor render --diff -f policy.yaml -f pod.yaml
  podtailor explain pod/web-0
  podtailor wait deploy/web job/migrate

Exit codes:
  0  done; everything is Ready
  1  something is Failed, or diff, test or lint has found a problem
  2  bad arguments or input, or the cluster cannot be reached or refuses
  3  not ready yet, or the time ran out";

/// Pod defaults, pod spec overlays and truthful readiness for Kubernetes
#[derive(Parser)]
#[command(name = "podtailor", version, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Each command's summary is the doc comment on the struct of its arguments.
#[derive(Subcommand)]
enum Command {
    Render(render::RenderArgs),
    Explain(explain::ExplainArgs),
    Diff(diff::DiffArgs),
    Test(test::TestArgs),
    Lint(lint::LintArgs),
    Status(status::StatusArgs),
    Wait(wait::WaitArgs),
    Convert(convert::ConvertArgs),
    Run(run::RunArgs),
    Crds(crds::CrdsArgs),
    Cleanup(cleanup::CleanupArgs),
    Completions(completions::CompletionsArgs),
}

/// Parses the process's arguments and runs the command that they name.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    output::choose_colours();

    let outcome = match command {
        Command::Render(args) => render::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Test(args) => test::run(args),
        Command::Lint(args) => lint::run(args),
        Command::Status(args) => status::run(args),
        Command::Wait(args) => wait::run(args),
        Command::Convert(args) => convert::run(args),
        Command::Run(args) => run::run(args),
        Command::Crds(args) => crds::run(args),
        Command::Cleanup(args) => cleanup::run(args),
        Command::Completions(args) => completions::run(args),
    };
    outcome.unwrap_or_else(CommandError::report).into()
}
