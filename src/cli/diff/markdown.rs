//! An edit's outcome as a comment for a pull request.
//!
//! Whatever users wrote stands in code blocks, on lines that start with a mark of ours. So no line can close a block,
//! and nothing in one becomes a link, a mention or HTML.

use console::strip_ansi_codes;

use super::display::{DiffSummary, Line};
use crate::cli::output::{clean, table};
use crate::cli::wording::count;
use crate::pod::abridged;

/// In bytes. GitHub takes 65,536 characters, and a pipeline may add some of its own.
const ROOM: usize = 59_000;
const LONGEST_LINE: usize = 1000;

pub fn comment(DiffSummary { heading, groups, problems, remarks }: &DiffSummary) -> String {
    let verdict =
        if problems.is_empty() { "no problem".to_owned() } else { count(problems.len(), "problem", "problems") };
    let marked = |mark: &str, lines: &[String]| Vec::from_iter(lines.iter().map(|line| format!("{mark} {line}")));
    let of_group = |(who, lines): &(String, Vec<Line>)| {
        let changes = table(&Vec::from_iter(lines.iter().map(Line::cells)));
        // Markdown's colours know a changed line by `!`.
        let changes = changes.lines().map(|line| {
            let line = strip_ansi_codes(line);
            line.strip_prefix("  ~").map_or_else(|| line.trim_start().to_owned(), |rest| format!("!{rest}"))
        });
        Vec::from_iter([format!("# {who}")].into_iter().chain(changes))
    };
    let blocks = [("Problems", marked("-", problems)), ("Worth knowing", marked("#", remarks))].into_iter();
    let blocks = blocks.chain(
        groups.iter().enumerate().map(|(index, group)| (if index == 0 { "Changes" } else { "" }, of_group(group))),
    );

    let mut text = format!("**podtailor: {heading}; {verdict}**\n");
    let mut left_out = 0;
    for (title, lines) in blocks.filter(|(_, lines)| !lines.is_empty()) {
        let mut block = String::new();
        for line in lines {
            let line = abridged(&clean(&line), LONGEST_LINE) + "\n";
            if left_out == 0 && text.len() + block.len() + line.len() <= ROOM {
                block += &line;
            } else {
                left_out += 1;
            }
        }
        if !block.is_empty() {
            let title = if title.is_empty() { String::new() } else { format!("\n### {title}\n") };
            text += &format!("{title}\n```diff\n{block}```\n");
        }
    }
    if left_out > 0 {
        text += &format!("\n{} left out; `-o json` has all.\n", count(left_out, "more line is", "more lines are"));
    }
    text
}
