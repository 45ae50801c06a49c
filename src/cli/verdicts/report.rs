//! Verdicts as a table, as JSON or as names.

use console::{StyledObject, measure_text_width, style};
use serde_json::{Value, json};

use super::{ObjectSelection, VerdictRow};
use crate::cli::{Exit, output};
use crate::manifest::ManifestFormat;
use crate::readiness::{ReadyState, Verdict};

const INDENT: &str = "    ";

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReportFormat {
    #[default]
    Table,
    Json,
    Yaml,
    /// KIND/NAME, as kubectl takes it
    Name,
}

#[derive(Clone, Copy)]
pub struct VerdictReport {
    pub format: ReportFormat,
    pub with_namespaces: bool,
}

impl VerdictReport {
    pub fn new(format: ReportFormat, selection: &ObjectSelection) -> Self {
        Self { format, with_namespaces: selection.spans_namespaces() }
    }

    pub fn of(self, rows: &[VerdictRow]) -> String {
        match self.format {
            ReportFormat::Table => self.table(rows.iter(), output::width(), usize::MAX).join("\n") + "\n",
            ReportFormat::Json | ReportFormat::Yaml => self.items(rows.iter().map(Self::item).collect()),
            ReportFormat::Name => rows.iter().map(|row| format!("{}\n", output::clean(&row.key.to_string()))).collect(),
        }
    }

    /// The table's lines. A message that does not fit beside its row stands below it, in at most `message_lines`.
    pub fn table<'a>(
        self,
        rows: impl Iterator<Item = &'a VerdictRow> + Clone,
        width: usize,
        message_lines: usize,
    ) -> Vec<String> {
        // A mark in the last column shows where messages start.
        let marked = rows.clone().map(|row| [self.cells(row), vec!["|".to_owned()]].concat());
        let aligned = output::table(&Vec::from_iter([self.header(&["MESSAGE"])].into_iter().chain(marked)));
        let mut aligned = aligned.lines();
        let header = aligned.next().unwrap_or_default();
        // Without room for that title, every message stands below its row.
        let is_too_wide = measure_text_width(header) > width;
        let header = if is_too_wide { header.rsplit_once("  ").map_or(header, |(rest, _)| rest) } else { header };
        let mut lines = vec![header.trim_end().to_owned()];
        for (start, row) in aligned.map(|line| line.trim_end_matches('|')).zip(rows) {
            let message = output::clean(&row.verdict.message);
            if measure_text_width(start) + measure_text_width(&message) <= width {
                lines.push(format!("{start}{message}").trim_end().to_owned());
            } else {
                lines.push(start.trim_end().to_owned());
                lines.extend(wrap(&message, width, message_lines));
            }
        }
        lines
    }

    /// The titles of [`VerdictReport::cells`], and `more`.
    pub fn header(self, more: &[&str]) -> Vec<String> {
        let titles = ["NAMESPACE", "KIND", "NAME", "STATE", "REASON"].into_iter().chain(more.iter().copied());
        titles.skip(usize::from(!self.with_namespaces)).map(|title| style(title).bold().to_string()).collect()
    }

    /// All of a row but its message.
    pub fn cells(self, VerdictRow { key, verdict, .. }: &VerdictRow) -> Vec<String> {
        let cells = [
            output::clean(&key.namespace).into_owned(),
            key.kind.to_string(),
            output::clean(&key.name).into_owned(),
            styled(verdict.state).to_string(),
            output::clean(&verdict.reason).into_owned(),
        ];
        cells.into_iter().skip(usize::from(!self.with_namespaces)).collect()
    }

    /// A row that stands alone, with no header to explain it.
    pub fn line(self, VerdictRow { key, verdict, .. }: &VerdictRow) -> String {
        let shows_place = self.with_namespaces && !key.namespace.is_empty();
        let place = if shows_place { format!(" in {}", key.namespace) } else { String::new() };
        let Verdict { state, reason, message, .. } = verdict;
        let reason = if reason == state.as_str() { String::new() } else { format!(" ({reason})") };
        output::clean(&format!("{key}{place}: {state}{reason}: {message}")).into_owned()
    }

    pub fn item(VerdictRow { key, verdict, .. }: &VerdictRow) -> Value {
        json!({
            "kind": key.kind.name,
            "namespace": key.namespace,
            "name": key.name,
            "state": verdict.state,
            "reason": output::clean(&verdict.reason),
            "message": output::clean(&verdict.message),
        })
    }

    pub fn items(self, items: Vec<Value>) -> String {
        let format = if self.format == ReportFormat::Yaml { ManifestFormat::Yaml } else { ManifestFormat::Json };
        output::items(format, items)
    }
}

/// The last line allowed takes all that is left.
fn wrap(message: &str, width: usize, most_lines: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in message.split(' ') {
        let is_last = lines.len() >= most_lines;
        match lines.last_mut() {
            Some(line) if is_last || measure_text_width(line) + measure_text_width(word) < width => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(format!("{INDENT}{word}")),
        }
    }
    lines
}

fn styled(state: ReadyState) -> StyledObject<ReadyState> {
    match state {
        ReadyState::Ready => style(state).green(),
        ReadyState::Progressing => style(state).yellow(),
        ReadyState::Failed => style(state).red(),
        ReadyState::Unknown => style(state).magenta(),
    }
}

/// The worst state decides. Standard error lists what is Unknown, which is an error for a kind that was asked for.
pub fn exit_for(rows: &[VerdictRow], selection: &ObjectSelection) -> Exit {
    let report = VerdictReport::new(ReportFormat::Table, selection);
    let unknown = rows.iter().filter(|row| row.verdict.state == ReadyState::Unknown);
    let (asked, others): (Vec<_>, Vec<_>) = unknown.partition(|row| selection.asks_for(row.key.kind));
    others.iter().for_each(|row| output::note(format!("not judged: {}", report.line(row))));
    asked.iter().for_each(|row| output::error(report.line(row)));
    let any = |state| rows.iter().any(|row| row.verdict.state == state);
    match asked.is_empty() {
        _ if any(ReadyState::Failed) => Exit::Failed,
        false => Exit::Error,
        true if any(ReadyState::Progressing) => Exit::NotReady,
        true => Exit::Done,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Kind;
    use crate::cli::verdicts::Address;

    #[test]
    fn each_format_keeps_its_shape() {
        let rows =
            [VerdictRow { key: Address::new(Kind::JOB, "shop", "seed"), verdict: Verdict::not_found(), restarts: 0 }];
        let report = |format, with_namespaces| VerdictReport { format, with_namespaces };
        assert_eq!(
            serde_json::from_str::<Value>(&report(ReportFormat::Json, false).of(&rows)).unwrap(),
            json!({"items": [{
                "kind": "Job", "namespace": "shop", "name": "seed",
                "state": "Progressing", "reason": "NotFound", "message": "it does not exist",
            }]}),
        );
        assert_eq!(
            console::strip_ansi_codes(&report(ReportFormat::Table, false).table(rows.iter(), 80, 1).join("\n")),
            "KIND  NAME  STATE        REASON    MESSAGE\nJob   seed  Progressing  NotFound  it does not exist",
        );
        assert_eq!(report(ReportFormat::Name, true).of(&rows), "job/seed\n");
        assert_eq!(
            report(ReportFormat::Table, true).line(&rows[0]),
            "job/seed in shop: Progressing (NotFound): it does not exist"
        );
    }
}
