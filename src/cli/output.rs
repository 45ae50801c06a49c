//! Standard output for results, standard error for notes. Use these in place of `println!`, which panics on a closed pipe.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use console::{Style, Term, measure_text_width};
use serde_json::{Value, json};

use super::CommandError;
use crate::manifest::{ManifestFormat, to_yaml};

const COLUMN_GAP: usize = 2;

/// Turns colours on or off as clap does for its help. `console` alone would take an empty `NO_COLOR` to be set.
pub fn choose_colours() {
    console::set_colors_enabled(AutoStream::choice(&io::stdout()) != ColorChoice::Never);
    console::set_colors_enabled_stderr(AutoStream::choice(&io::stderr()) != ColorChoice::Never);
}

/// Whether standard output can be redrawn in place.
pub fn is_terminal() -> bool {
    io::stdout().is_terminal() && !console::is_dumb()
}

/// How many columns standard output has. A pipe has no limit.
pub fn width() -> usize {
    Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into())
}

/// Writes to standard output. After the reader has gone the text is dropped, so the exit code still tells the outcome.
pub fn print(text: &str) -> Result<(), CommandError> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(CommandError::Output(error)),
        _ => Ok(()),
    }
}

/// [`print`], for text that is made as it is written.
pub fn print_all(mut pieces: impl Iterator<Item = String>) -> Result<(), CommandError> {
    pieces.try_for_each(|piece| print(&piece))
}

/// Formats a command's own results, which are not Kubernetes objects and so get no `kind: List`.
pub fn items(format: ManifestFormat, items: Vec<Value>) -> String {
    let document = json!({"items": items});
    if format == ManifestFormat::Yaml { to_yaml(&document) } else { format!("{document:#}\n") }
}

pub fn line(text: impl Display) -> Result<(), CommandError> {
    print(&format!("{text}\n"))
}

pub fn note(message: impl Display) {
    remark("note", Style::new().cyan(), &message);
}

pub fn error(message: impl Display) {
    remark("error", Style::new().red(), &message);
}

/// A line that another program printed. The mark keeps a CI system from taking it for a command.
pub fn quote(line: &str) {
    let _ = writeln!(io::stderr(), "  | {}", clean(&console::strip_ansi_codes(line)));
}

fn remark(label: &str, style: Style, message: &dyn Display) {
    let text = format!("{}: {}\n", style.bold().for_stderr().apply_to(label), clean(&message.to_string()));
    // With standard error gone there is nowhere left to say so.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Makes text from a cluster or a file safe for one line of a terminal: line breaks and tabs become spaces, and other
/// control characters go, as do those that reorder text.
pub fn clean(text: &str) -> Cow<'_, str> {
    let unsafe_char = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(unsafe_char) {
        return Cow::Borrowed(text);
    }
    let kept = text.chars().filter_map(|c| match c {
        '\n' | '\t' => Some(' '),
        c => (!unsafe_char(c)).then_some(c),
    });
    Cow::Owned(kept.collect())
}

/// Aligns cells, which may be coloured, in columns. Each row gives one line, with no trailing space.
pub fn table(rows: &[Vec<String>]) -> String {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        // A row's last cell pushes nothing aside, so it may be of any length.
        for (width, cell) in widths.iter_mut().zip(&row[..row.len().saturating_sub(1)]) {
            *width = measure_text_width(cell).max(*width);
        }
    }
    let mut text = String::new();
    for row in rows {
        for (cell, width) in row.iter().zip(&widths) {
            text.push_str(cell);
            text.push_str(&" ".repeat(width.saturating_sub(measure_text_width(cell)) + COLUMN_GAP));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_drive_the_terminal() {
        assert_eq!(clean("a\u{1b}[2Jb\r\nc\u{9b}\u{202e}d é"), "a[2Jb cd é");
    }

    #[test]
    fn columns_align_by_what_is_shown() {
        let rows =
            [["\u{1b}[31mab\u{1b}[0m", "x"], ["日本", "y"], ["a", ""]].map(|row| row.map(str::to_owned).to_vec());
        assert_eq!(table(&rows), "\u{1b}[31mab\u{1b}[0m    x\n日本  y\na\n");
    }
}
