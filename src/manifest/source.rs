//! Finds the files that `-f` names, and decodes them.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::UTF_8;

use super::limits::MAX_INPUT_BYTES;
use super::{Diagnostic, FileFilter};

const STANDARD_INPUT: &str = "-";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// The text of one file.
pub struct SourceFile {
    pub name: Arc<str>,
    pub text: String,
}

pub fn load(
    paths: &[PathBuf],
    recursive: bool,
    mut is_wanted: Option<FileFilter<'_>>,
) -> (Vec<SourceFile>, Vec<Diagnostic>) {
    let mut files = Vec::new();
    let mut errors = Vec::new();
    for path in paths {
        if path != Path::new(STANDARD_INPUT) && path.is_dir() {
            let before = (files.len(), errors.len());
            list_folder(path, recursive, &mut files, &mut errors);
            if (files.len(), errors.len()) == before {
                let advice = if recursive { "" } else { "; -R reads its subfolders too" };
                errors.push(complaint(path, format!("the folder has no .yaml, .yml or .json file{advice}")));
            }
        } else {
            files.push(path.clone());
        }
    }
    let mut sources = Vec::new();
    let mut room = MAX_INPUT_BYTES;
    for path in files {
        match read_up_to(&path, room) {
            Ok(Some(bytes))
                if is_wanted.as_mut().is_some_and(|is_wanted| !is_wanted(&name_of(&path), &UTF_8.decode(&bytes).0)) => {
            }
            Ok(Some(bytes)) => {
                room -= bytes.len() as u64;
                match SourceFile::decode(name_of(&path), &bytes) {
                    Ok(source) => sources.push(source),
                    Err(error) => errors.push(error),
                }
            }
            Ok(None) => {
                let limit = MAX_INPUT_BYTES >> 20;
                errors.push(complaint(&path, format!("the input is over the limit of {limit} MiB; read it in parts")));
                return (Vec::new(), errors);
            }
            Err(error) => errors.push(unreadable(&path, &error)),
        }
    }
    (sources, errors)
}

fn list_folder(folder: &Path, recursive: bool, files: &mut Vec<PathBuf>, errors: &mut Vec<Diagnostic>) {
    let mut entries = match fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Ok(entries) => entries,
        Err(error) => return errors.push(unreadable(folder, &error)),
    };
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        // `file_type` does not follow links, so a link to a parent folder cannot loop.
        if recursive && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            list_folder(&path, recursive, files, errors);
        } else if path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
            && !path.is_dir()
        {
            files.push(path);
        }
    }
}

/// The file's bytes, or `None` when it has more than `room`.
fn read_up_to(path: &Path, room: u64) -> io::Result<Option<Vec<u8>>> {
    let (reader, known_size): (Box<dyn Read>, u64) = if path == Path::new(STANDARD_INPUT) {
        (Box::new(io::stdin().lock()), 0)
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        (Box::new(file), size)
    };
    if known_size > room {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(known_size as usize);
    reader.take(room + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= room).then_some(bytes))
}

fn name_of(path: &Path) -> Arc<str> {
    if path == Path::new(STANDARD_INPUT) { "<stdin>".into() } else { path.to_string_lossy().into() }
}

fn complaint(path: &Path, message: impl Into<String>) -> Diagnostic {
    Diagnostic::in_file(&name_of(path), message)
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    match error.kind() {
        ErrorKind::NotFound if path.to_string_lossy().contains("://") => {
            complaint(path, "URLs are not fetched; pipe it in, as in `curl -sL URL | podtailor ... -f -`")
        }
        ErrorKind::NotFound => complaint(path, "no such file or folder"),
        _ => complaint(path, format!("cannot be read: {error}")),
    }
}

impl SourceFile {
    /// UTF-8, or what a byte-order mark says. The text's lines all end in a line feed, as kubectl's do.
    pub fn decode(name: Arc<str>, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let (text, encoding, malformed) = UTF_8.decode(bytes);
        if let Some(at) = text.find(|c| c == '\0' || malformed && c == char::REPLACEMENT_CHARACTER) {
            let message = format!("this is not {} text; save the file as UTF-8", encoding.name());
            return Err(Diagnostic::at_line(&name, text[..at].matches('\n').count() as u32 + 1, message));
        }
        // Files that were joined together each bring their own byte-order mark.
        let mut text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n");
        text.extend((!text.ends_with('\n')).then_some('\n'));
        Ok(Self { name, text })
    }
}
