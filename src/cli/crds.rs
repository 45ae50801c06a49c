//! `podtailor crds`: the CustomResourceDefinitions of this version.

use super::{Error, Exit, output};
use crate::api;
use crate::manifest::Format;

/// Print the CustomResourceDefinitions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  podtailor crds | kubectl apply -f -")]
pub struct Args {
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    output::print_all(args.output.print(api::crds()))?;
    Ok(Exit::Done)
}
