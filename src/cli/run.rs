//! `podtailor run`.

use super::connection::Connection;
use super::{CommandError, Exit};
use crate::operator::run::{self, OperatorSettings};

/// Run the operator
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  # In a cluster, as the chart does
  podtailor run --log-format json

  # On your own machine, which the API server must be able to reach
  podtailor run --webhook-url https://192.168.1.20:10250")]
pub struct RunArgs {
    #[command(flatten)]
    settings: OperatorSettings,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(RunArgs { settings, connection }: RunArgs) -> Result<Exit, CommandError> {
    let was_stopped = run::run(settings, async || connection.client().await)?;
    Ok(if was_stopped { Exit::Done } else { Exit::Error })
}
