//! `podtailor test`: runs `Test` files, which say what policies must make of pods.
//!
//! `suites` finds and checks them, `judge` runs one case through the webhook's own code, and `display` prints the outcome.

mod display;
mod judge;
mod suites;

use std::collections::BTreeSet;
use std::path::PathBuf;

use itertools::Itertools;

use self::judge::TestBed;
use super::{CommandError, Exit, input, output};
use crate::manifest::Diagnostic;

const EXAMPLES: &str = "\
Examples:
  podtailor test
  podtailor test config/samples/tests -o junit

Exit codes: 0 every case passed, 1 one failed, 2 an error.";

/// Run Test files, which say what policies must make of pods, with no cluster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct TestArgs {
    /// A file with Tests, or a folder that has some at any depth
    #[arg(value_name = "PATH", default_value = ".", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Print it for programs
    #[arg(short, long, value_enum, value_name = "FORMAT")]
    output: Option<TestFormat>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TestFormat {
    Json,
    Junit,
}

struct CaseOutcome {
    /// The place of its Test among all.
    suite: usize,
    test: String,
    name: String,
    /// Its file and line.
    place: Diagnostic,
    failures: Vec<Diagnostic>,
}

pub fn run(args: TestArgs) -> Result<Exit, CommandError> {
    let (suites, mut findings) = suites::find(&args.paths);
    let mut outcomes = Vec::new();
    let (mut read, mut applied) = (BTreeSet::new(), BTreeSet::new());
    // Tests with the same files share one reading of them.
    let sharing =
        suites.iter().enumerate().sorted_by_key(|(_, suite)| suite.input()).chunk_by(|(_, suite)| suite.input());
    for ((files, namespace), suites) in &sharing {
        let Some(bed) = TestBed::read(files, namespace, &mut findings)? else { continue };
        read.extend(bed.policies().map(str::to_owned));
        for (position, suite) in suites {
            for (index, case) in &suite.cases {
                let diagnose =
                    |path: &str, message: String| suite.manifest.diagnose(&format!("cases[{index}]{path}"), message);
                match bed.judge(case, &mut applied) {
                    Ok(failures) => outcomes.push(CaseOutcome {
                        suite: position,
                        test: suite.manifest.name().to_owned(),
                        name: case.name.clone(),
                        place: diagnose("", String::new()),
                        failures: failures.into_iter().map(|it| diagnose(&it.path, it.message)).collect(),
                    }),
                    Err(message) => findings.errors.push(diagnose(".object", message)),
                }
            }
        }
    }
    input::report(findings)?;
    if outcomes.is_empty() {
        let paths = args.paths.iter().map(|path| path.display()).join(", ");
        return Err(format!(
            "there is no Test in {paths}; write one with apiVersion: {} and kind: Test",
            crate::api::API_VERSION
        )
        .into());
    }
    outcomes.sort_by_key(|outcome| outcome.suite);
    let summary = display::summary(&outcomes, &Vec::from_iter(read.difference(&applied).cloned()));
    match args.output {
        None => output::print(&(display::failures(&outcomes) + &summary.join("\n") + "\n"))?,
        Some(format) => {
            summary.iter().for_each(output::note);
            output::print(&if matches!(format, TestFormat::Json) {
                display::json(&outcomes)
            } else {
                display::junit(&outcomes)
            })?;
        }
    }
    Ok(if outcomes.iter().all(|outcome| outcome.failures.is_empty()) { Exit::Done } else { Exit::Failed })
}
