//! The flags that name manifests to read, and the report on what was found in them.

use std::path::PathBuf;

use super::{CommandError, output};
use crate::manifest::{self, Findings, Manifests};

/// `-f` and `-R`, to be flattened into a command's arguments.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Files {
    /// A manifest, a folder of them, or - for standard input; may be repeated
    #[arg(short = 'f', long = "filename", id = "filename", value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    /// Read the subfolders of a folder too
    #[arg(short = 'R', long, requires = "filename")]
    pub recursive: bool,
}

impl Files {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// What `consume` makes of the objects, or every error: its own, and those of reading, by file and line.
    /// The notes are printed either way.
    pub fn read<T>(&self, consume: impl FnOnce(&mut Manifests<'_>, &mut Findings) -> T) -> Result<T, CommandError> {
        let (result, findings) = manifest::read(&self.paths, self.recursive, consume);
        report(findings).map(|()| result)
    }
}

/// Prints the notes, and gives the errors by file and line.
pub fn report(Findings { mut errors, notes }: Findings) -> Result<(), CommandError> {
    notes.iter().for_each(output::note);
    errors.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
    errors.dedup();
    if errors.is_empty() { Ok(()) } else { Err(CommandError::Input(errors)) }
}
