//! `podtailor completions`: the completion script for a shell.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, CommandError, Exit, output};

const EXAMPLES: &str = "\
Examples:
  source <(podtailor completions bash)
  podtailor completions zsh > \"${fpath[1]}/_podtailor\"
  podtailor completions fish > ~/.config/fish/completions/podtailor.fish";

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct CompletionsArgs {
    /// The shell to complete in
    shell: Shell,
}

pub fn run(args: CompletionsArgs) -> Result<Exit, CommandError> {
    // clap_complete panics when a write fails, so it must not see the pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "podtailor", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Done)
}
