//! Shows a wait's progress: a table redrawn in place on a terminal, and a line per change in a pipe.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use console::{Term, measure_text_width, style, truncate_str};
use humantime::format_duration;

use crate::cli::verdicts::{Address, ReportFormat, VerdictReport, VerdictRow};
use crate::cli::{CommandError, output};

/// How many lines a message may take in the live table. The closing one has it whole.
const MESSAGE_LINES: usize = 3;

pub struct Display {
    report: VerdictReport,
    timeout: Duration,
    surface: Surface,
    is_offline: bool,
    notes: HashSet<String>,
}

enum Surface {
    /// A terminal, with the lines that are on it now.
    Terminal(Vec<String>),
    /// A pipe, with the last line that was printed for each object.
    Pipe(HashMap<Address, String>),
    /// A format for programs is printed once, at the end.
    None,
}

impl Display {
    pub fn new(report: VerdictReport, timeout: Duration) -> Self {
        let surface = match report.format {
            ReportFormat::Table if output::is_terminal() => Surface::Terminal(Vec::new()),
            ReportFormat::Table => Surface::Pipe(HashMap::new()),
            ReportFormat::Json | ReportFormat::Yaml | ReportFormat::Name => Surface::None,
        };
        Self { report, timeout, surface, is_offline: false, notes: HashSet::new() }
    }

    /// Says when the connection is lost or back, and each note once.
    pub fn remark(&mut self, outage: Option<&str>, notes: impl Iterator<Item = String>) -> Result<(), CommandError> {
        let mut news: Vec<_> = notes.filter(|note| self.notes.insert(note.clone())).collect();
        if std::mem::replace(&mut self.is_offline, outage.is_some()) != outage.is_some() {
            let lost = |why| format!("{why}; trying again");
            news.push(outage.map_or_else(|| "the connection is back".to_owned(), lost));
        }
        if !news.is_empty() {
            self.draw(Vec::new())?;
        }
        news.into_iter().for_each(output::note);
        Ok(())
    }

    pub fn update(&mut self, rows: &[VerdictRow], elapsed: Duration) -> Result<(), CommandError> {
        match &mut self.surface {
            Surface::Terminal(_) => {
                let (height, width) = Term::stdout().size();
                let footer = self.footer(rows, elapsed);
                self.draw(frame(self.report, rows, &footer, usize::from(width), usize::from(height)))
            }
            Surface::Pipe(printed) => rows.iter().try_for_each(|row| {
                let line = self.report.line(row);
                let is_news = printed.insert(row.key.clone(), line.clone()).as_ref() != Some(&line);
                if is_news { output::line(line) } else { Ok(()) }
            }),
            Surface::None => Ok(()),
        }
    }

    pub fn finish(&mut self, rows: &[VerdictRow]) -> Result<(), CommandError> {
        match self.surface {
            Surface::Terminal(_) => self.draw(self.report.of(rows).lines().map(str::to_owned).collect()),
            Surface::Pipe(_) => self.update(rows, Duration::ZERO),
            Surface::None => output::print(&self.report.of(rows)),
        }
    }

    fn footer(&self, rows: &[VerdictRow], elapsed: Duration) -> String {
        let ready = rows.iter().filter(|row| row.verdict.is_ready()).count();
        let elapsed = format_duration(Duration::from_secs(elapsed.as_secs()));
        let timeout = format_duration(self.timeout);
        let offline = if self.is_offline { ", no connection" } else { "" };
        style(format!("{ready}/{} ready, {elapsed} of {timeout}{offline}", rows.len())).dim().to_string()
    }

    /// Replaces what is on the terminal in one write, so that it does not flicker.
    fn draw(&mut self, lines: Vec<String>) -> Result<(), CommandError> {
        let Surface::Terminal(drawn) = &mut self.surface else { return Ok(()) };
        if *drawn == lines {
            return Ok(());
        }
        // After the window has shrunk, a line that was drawn takes several.
        let width = output::width().max(1);
        let height: usize = drawn.iter().map(|line| measure_text_width(line).div_ceil(width).max(1)).sum();
        let up = if height > 0 { format!("\r\x1b[{height}A") } else { String::new() };
        let text: String = lines.iter().map(|line| format!("\x1b[2K{line}\n")).collect();
        *drawn = lines;
        output::print(&format!("{up}{text}\x1b[J"))
    }
}

/// The table and its footer, cut to the terminal: what scrolls away cannot be redrawn. Ready rows are the first to go.
fn frame(report: VerdictReport, rows: &[VerdictRow], footer: &str, width: usize, height: usize) -> Vec<String> {
    let room = height.saturating_sub(2).max(1);
    let mut lines = report.table(rows.iter(), width, MESSAGE_LINES);
    if lines.len() > room {
        lines = report.table(rows.iter().filter(|row| !row.verdict.is_ready()), width, MESSAGE_LINES);
    }
    if lines.len() > room {
        lines.truncate(room - 1);
        lines.push("…".to_owned());
    }
    lines.push(footer.to_owned());
    lines.iter().map(|line| truncate_str(line, width, "…").into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Kind;
    use crate::readiness::{ReadyState, Verdict};

    fn drawn(width: usize, height: usize) -> Vec<String> {
        let row = |name, state, reason, message| VerdictRow {
            key: Address::new(Kind::JOB, "shop", name),
            verdict: Verdict::new(state, reason, message),
            restarts: 0,
        };
        let long = "container app of pod b-x cannot pull web:2: not found";
        let rows =
            [row("a", ReadyState::Ready, "Complete", "done"), row("b", ReadyState::Progressing, "Running", long)];
        let lines = frame(
            VerdictReport { format: ReportFormat::Table, with_namespaces: false },
            &rows,
            "1/2 ready",
            width,
            height,
        );
        lines.iter().map(|line| console::strip_ansi_codes(line).into_owned()).collect()
    }

    #[test]
    fn long_message_stands_below_its_row() {
        let expected = [
            "KIND  NAME  STATE        REASON    MESSAGE",
            "Job   a     Ready        Complete  done",
            "Job   b     Progressing  Running",
            "    container app of pod b-x cannot pull",
            "    web:2: not found",
            "1/2 ready",
        ];
        assert_eq!(drawn(44, 24), expected);
        assert_eq!(drawn(40, 24)[0], "KIND  NAME  STATE        REASON");
    }

    #[test]
    fn frame_fits_any_terminal_and_drops_ready_rows_first() {
        for (width, height) in [(1, 3), (10, 4), (44, 6), (200, 3)] {
            let lines = drawn(width, height);
            assert!(lines.len() < height && lines.iter().all(|line| measure_text_width(line) <= width), "{lines:#?}");
        }
        assert!(drawn(44, 6)[1].starts_with("Job   b"));
    }
}
