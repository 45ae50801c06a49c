//! `podtailor crds`: the CustomResourceDefinitions of this version.

use super::{CommandError, Exit, output};
use crate::api;
use crate::manifest::ManifestFormat;

/// Print the CustomResourceDefinitions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  podtailor crds | kubectl apply -f -")]
pub struct CrdsArgs {
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ManifestFormat,
}

pub fn run(args: CrdsArgs) -> Result<Exit, CommandError> {
    output::print_all(args.output.print(api::crds()))?;
    Ok(Exit::Done)
}
