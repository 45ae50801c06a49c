//! An explanation as it is shown: the answer, a line for each policy or overlay, and under it a row for each field.

use std::collections::BTreeSet;

use console::{Alignment, Style, measure_text_width, pad_str, style, truncate_str};
use derive_more::Display;
use serde::Serialize;
use serde_json::Value;

use crate::cli::output::{clean, table};
use crate::merge::SkipReason;
use crate::pod::PodPath;

/// A longer path pushes its own value aside, and not every other row's.
const MAX_PATH_COLUMN: usize = 60;
const MIN_VALUE_COLUMN: usize = 24;
const INDENT: &str = "    ";
const GAP: &str = "  ";

#[derive(Serialize)]
pub struct Explanation {
    #[serde(flatten)]
    pub subject: Subject,
    /// The policies for which a running pod needs a restart, and how many pods those are.
    pub outdated: Outdated,
    pub answer: String,
    #[serde(skip)]
    pub tone: Tone,
    #[serde(rename = "policies")]
    pub sections: Vec<Section>,
    /// Warnings, and what to do.
    pub advice: Vec<String>,
}

#[derive(Serialize)]
pub struct Subject {
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
    /// For an Environment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<&'static str>,
}

#[derive(Default, Serialize)]
pub struct Outdated {
    pub pods: usize,
    pub policies: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Attention,
    Good,
    Aside,
}

/// One policy or overlay.
#[derive(Serialize)]
pub struct Section {
    pub name: String,
    #[serde(rename = "state")]
    pub tone: Tone,
    pub standing: String,
    #[serde(rename = "fields")]
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub fate: Fate,
    pub path: PodPath,
    /// In few words.
    #[serde(skip)]
    pub value: String,
    #[serde(rename = "value", skip_serializing_if = "Value::is_null")]
    pub whole: Value,
    /// Why the pod does not have that value, or what it had before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Why it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<SkipReason>,
}

/// What became of a field, in the order in which they are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub enum Fate {
    /// A running pod lacks it, and a new one would get it.
    Missing,
    /// A running pod has it, and a new one would not.
    Leftover,
    /// A running pod has another value, and nothing tells whether that is its own or an older revision's.
    Differs,
    Skipped,
    Lost,
    Replaced,
    Removed,
    Extended,
    Added,
    Set,
    Copied,
    Same,
    Unused,
}

impl Fate {
    fn style(self) -> Style {
        match self {
            Fate::Missing | Fate::Leftover | Fate::Skipped => Style::new().red(),
            Fate::Differs | Fate::Lost => Style::new().yellow(),
            Fate::Replaced | Fate::Removed | Fate::Extended => Style::new().cyan(),
            Fate::Added | Fate::Set | Fate::Copied => Style::new().green(),
            Fate::Same | Fate::Unused => Style::new().dim(),
        }
    }
}

impl Tone {
    fn look(self) -> (&'static str, Style) {
        match self {
            Tone::Attention => ("!", Style::new().yellow()),
            Tone::Good => ("✓", Style::new().green()),
            Tone::Aside => ("-", Style::new().dim()),
        }
    }
}

impl Explanation {
    /// Rows are fitted to `width`.
    pub fn show(&self, width: usize) -> String {
        let answer_style = if self.tone == Tone::Aside { Style::new() } else { self.tone.look().1 };
        let answer = answer_style.bold().apply_to(clean(&self.answer));
        let Subject { kind, namespace, name, role } = &self.subject;
        let role = role.map(|role| format!(", {role}")).unwrap_or_default();
        let topic = format!("{}/{name} in {namespace}{role}", kind.to_ascii_lowercase());
        let mut text = format!("{}: {answer}\n", style(clean(&topic)).bold());
        if !self.sections.is_empty() {
            text.push('\n');
        }
        let headings = table(&Vec::from_iter(self.sections.iter().map(Section::heading)));
        let columns = Columns::of(self.sections.iter().flat_map(|section| &section.rows), width);
        for (section, heading) in self.sections.iter().zip(headings.split_inclusive('\n')) {
            text.push_str(heading);
            text.extend(section.rows.iter().map(|row| columns.lines(row)));
        }
        text.extend(self.advice.iter().map(|advice| format!("\n{}\n", clean(advice))));
        text
    }
}

impl Section {
    /// A policy of which only one line is shown.
    pub fn without_rows(name: &str, tone: Tone, standing: &str) -> Self {
        Self { name: name.to_owned(), tone, standing: standing.to_owned(), rows: Vec::new() }
    }

    fn heading(&self) -> Vec<String> {
        let (mark, colour) = self.tone.look();
        let name_style = if self.tone == Tone::Aside { Style::new() } else { Style::new().bold() };
        let name = format!("{} {}", colour.apply_to(mark), name_style.apply_to(clean(&self.name)));
        vec![name, colour.apply_to(clean(&self.standing)).to_string()]
    }
}

/// The widths that all rows of one explanation share.
struct Columns {
    fate: usize,
    path: usize,
    line: usize,
}

impl Columns {
    fn of<'a>(rows: impl Iterator<Item = &'a Row> + Clone, line: usize) -> Self {
        let fate = rows.clone().map(|row| row.fate.to_string().len()).max().unwrap_or(0);
        let widest = line.saturating_sub(INDENT.len() + fate + 2 * GAP.len() + MIN_VALUE_COLUMN).min(MAX_PATH_COLUMN);
        let followed = rows.filter(|row| !row.value.is_empty() || row.reason.is_some());
        let paths = followed.map(|row| measure_text_width(&clean(&row.path)));
        Self { fate, path: paths.filter(|width| *width <= widest).max().unwrap_or(0), line }
    }

    /// A value is cut to the room that is left. With too little it goes below, as does a reason that does not fit.
    fn lines(&self, Row { fate, path, value, reason, .. }: &Row) -> String {
        let colour = fate.style();
        let word = colour.apply_to(format!("{:1$}", fate.to_string(), self.fate));
        let mut text = format!("{INDENT}{word}{GAP}{}{GAP}", pad_str(&clean(path), self.path, Alignment::Left, None));
        let room = |text: &str| self.line.saturating_sub(measure_text_width(text.lines().last().unwrap_or(text)));
        let go_below = |text: &str| format!("{}\n{INDENT}{}{GAP}{GAP}", text.trim_end(), " ".repeat(self.fate));
        if room(&text) < measure_text_width(value).min(MIN_VALUE_COLUMN) {
            text = go_below(&text);
        }
        text += &truncate_str(value, room(&text).max(1), "…");
        if let Some(reason) = reason {
            let reason = format!("({})", clean(reason));
            text += if value.is_empty() { "" } else { " " };
            if room(&text) < measure_text_width(&reason) {
                text = go_below(&text);
            }
            text += &colour.apply_to(reason).to_string();
        }
        format!("{}\n", text.trim_end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_terminal_cuts_the_value_and_moves_down_what_does_not_fit() {
        let row = Row {
            code: None,
            fate: Fate::Lost,
            path: "hostname".into(),
            value: "a".repeat(30),
            whole: Default::default(),
            reason: Some("why".into()),
        };
        let shown = |width| console::strip_ansi_codes(&Columns::of([&row].into_iter(), width).lines(&row)).into_owned();
        assert_eq!(shown(56), format!("    lost  hostname  {} (why)\n", row.value));
        assert_eq!(shown(45), format!("    lost  hostname  {}…\n            (why)\n", "a".repeat(24)));
        assert_eq!(shown(42), format!("    lost  hostname\n            {}\n            (why)\n", row.value));
    }
}
