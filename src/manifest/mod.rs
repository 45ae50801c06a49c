//! Reads files and streams into objects as kubectl does, checks them against a schema, and prints them.
//!
//! `source` gives text, `events` its syntax, `tree` builds nodes that know their lines, within `limits`, and `object`
//! makes Kubernetes objects of them. A serde reader could not do this: it tells neither a value's line nor whether
//! `yes` or `0644` was quoted.

mod diagnostic;
mod events;
mod json;
mod limits;
mod object;
mod packed;
mod print;
mod scalar;
pub mod schema;
mod source;
pub mod test_file;
#[cfg(test)]
mod tests;
mod tree;

use std::path::PathBuf;

pub use diagnostic::{Diagnostic, Findings};
pub use object::{Manifest, Manifests};
pub use packed::Packed;
pub use print::{ManifestFormat, to_yaml};
use source::SourceFile;

pub type FileFilter<'a> = &'a mut dyn FnMut(&str, &str) -> bool;

/// The objects that could be read, in order, and what is wrong with the rest.
#[derive(Debug, Default)]
pub struct ParsedFile {
    pub objects: Vec<Manifest>,
    pub errors: Vec<Diagnostic>,
}

/// Reads files, folders, and standard input for `-`. An object takes some twenty times its text in memory, so `consume`
/// gets one at a time, and keeps what it needs.
pub fn read<T>(
    paths: &[PathBuf],
    recursive: bool,
    consume: impl FnOnce(&mut Manifests<'_>, &mut Findings) -> T,
) -> (T, Findings) {
    let (sources, errors) = source::load(paths, recursive, None);
    consume_all(Manifests::new(&sources), errors, consume)
}

/// [`read`] at any depth, for only the files that `is_wanted` picks by their name and text. It gives `Test`s too.
pub fn search<T>(
    paths: &[PathBuf],
    is_wanted: FileFilter<'_>,
    consume: impl FnOnce(&mut Manifests<'_>, &mut Findings) -> T,
) -> (T, Findings) {
    let (sources, errors) = source::load(paths, true, Some(is_wanted));
    consume_all(Manifests::new(&sources).with_tests(), errors, consume)
}

fn consume_all<T>(
    mut objects: Manifests<'_>,
    errors: Vec<Diagnostic>,
    consume: impl FnOnce(&mut Manifests<'_>, &mut Findings) -> T,
) -> (T, Findings) {
    let mut findings = Findings { errors, notes: Vec::new() };
    let result = consume(&mut objects, &mut findings);
    findings.errors.append(&mut objects.findings.errors);
    findings.notes.append(&mut objects.findings.notes);
    (result, findings)
}

/// Reads the content of one small file.
pub fn parse(name: &str, content: impl Into<Vec<u8>>) -> ParsedFile {
    match SourceFile::decode(name.into(), &content.into()) {
        Ok(source) => {
            let mut objects = Manifests::new(std::slice::from_ref(&source));
            ParsedFile { objects: objects.by_ref().collect(), errors: objects.findings.errors }
        }
        Err(error) => ParsedFile { objects: Vec::new(), errors: vec![error] },
    }
}
