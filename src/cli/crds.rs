//! `podtailor crds`: the CustomResourceDefinitions of this version.

use super::{CommandError, Exit, output};
use crate::api;
use crate::manifest::ManifestFormat;
use crate::manifest::schema::strict;

/// Print the CustomResourceDefinitions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  podtailor crds | kubectl apply -f -")]
pub struct CrdsArgs {
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ManifestFormat,
    /// Print a strict JSON Schema of this kind instead, for an editor or a validator
    #[arg(long, value_name = "KIND", value_parser = strict::KINDS, conflicts_with = "output")]
    json_schema: Option<String>,
}

pub fn run(args: CrdsArgs) -> Result<Exit, CommandError> {
    match args.json_schema {
        Some(kind) => output::line(format!("{:#}", strict::json_schema(&kind)))?,
        None => output::print_all(args.output.print(api::crds()))?,
    }
    Ok(Exit::Done)
}
