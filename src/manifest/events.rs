//! One stream of syntax events for YAML and for JSON. YAML's come from a port of libyaml, as kubectl's and Helm's do.

use std::borrow::Cow;
use std::io::BufReader;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use libyaml_safer::{Encoding, EventData, Parser, ScalarStyle};

use super::json;
use super::scalar::Typing;

/// Text that is copied from a web page has these where it shows spaces.
pub const NO_BREAK_SPACE: char = '\u{a0}';

/// Advice for each of libyaml's errors, by the start of its message.
const ADVICE: [(&str, &str); 6] = [
    ("mapping values are not allowed", "; check the indentation, and quote a value that holds \": \""),
    ("did not find expected key", "; check the indentation"),
    ("did not find expected '-'", "; check the indentation"),
    ("could not find expected ':'", "; check the indentation"),
    ("did not find expected alphabetic", "; quote a value that starts with * or &"),
    ("found unknown escape", "; use single quotes around a backslash"),
];

/// A document is one value. In a map, keys and values take turns. A value may have an anchor.
pub enum SyntaxEvent<'a> {
    Scalar(Cow<'a, str>, Typing, Option<String>),
    List(Option<String>),
    Map(Option<String>),
    End,
    Alias(String),
    /// The document ends here, in a syntax error. Later documents follow.
    Broken(String),
}

/// Reads YAML or JSON as syntax events, each with its line.
pub fn events(text: &str) -> Box<dyn Iterator<Item = (SyntaxEvent<'_>, u32)> + '_> {
    // As in kubectl, what opens with a brace is tried as JSON first, and may still be YAML.
    let json_error = match text.trim_start().strip_prefix('{').map(|rest| (json::validate(text), rest)) {
        Some((Ok(()), _)) => return Box::new(json::JsonEvents::new(text)),
        Some((Err(error), rest)) if rest.trim_start().starts_with('"') => Some(error),
        _ => None,
    };
    Box::new(YamlEvents { json_error, ..YamlEvents::new(text, 1) })
}

struct YamlEvents<'a> {
    parser: Parser<BufReader<&'a [u8]>>,
    /// The text that the parser was started on, and the number of that text's first line.
    text: &'a str,
    line: u32,
    /// The offset where the last event ended.
    reached: usize,
    /// The JSON error for text that looks like JSON. It is the better message if the YAML parser gets no further.
    json_error: Option<serde_json::Error>,
}

impl<'a> Iterator for YamlEvents<'a> {
    type Item = (SyntaxEvent<'a>, u32);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let parsed = match panic::catch_unwind(AssertUnwindSafe(|| self.parser.parse())) {
                Ok(Ok(parsed)) => parsed,
                Ok(Err(error)) => return Some(self.recover(error.problem_mark().map(|it| it.index), error.problem())),
                Err(_) => return Some(self.recover(Some(self.reached as u64), "a !tag has no value; quote it")),
            };
            self.reached = parsed.end_mark.index as usize;
            let event = match parsed.data {
                EventData::Scalar { anchor, tag, value, style, .. } => {
                    let typing = match tag {
                        Some(tag) => Typing::of_tag(tag.strip_prefix("tag:yaml.org,2002:")),
                        None if style == ScalarStyle::Plain => Typing::ByLook,
                        None => Typing::String,
                    };
                    SyntaxEvent::Scalar(value.into(), typing, anchor)
                }
                EventData::SequenceStart { anchor, .. } => SyntaxEvent::List(anchor),
                EventData::MappingStart { anchor, .. } => SyntaxEvent::Map(anchor),
                EventData::SequenceEnd | EventData::MappingEnd => SyntaxEvent::End,
                EventData::Alias { anchor } => SyntaxEvent::Alias(anchor),
                EventData::StreamEnd => return None,
                _ => continue,
            };
            return Some((event, self.line + parsed.start_mark.line as u32));
        }
    }
}

impl<'a> YamlEvents<'a> {
    fn new(text: &'a str, line: u32) -> Self {
        // The parser panics on a tag before a comma, as in `[!a, b]`. That is reported as the input's error.
        static QUIET: Once = Once::new();
        QUIET.call_once(|| {
            let report = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if !info.location().is_some_and(|at| at.file().contains("libyaml") && at.file().ends_with("scanner.rs"))
                {
                    report(info);
                }
            }));
        });
        let mut parser = Parser::new();
        parser.set_encoding(Encoding::Utf8);
        // It decodes all that it is offered at once, at four bytes for each character.
        parser.set_input(BufReader::with_capacity(256, text.as_bytes()));
        Self { parser, text, line, reached: 0, json_error: None }
    }

    /// Reports the error, and starts again at the next document. Only a forbidden character comes with no offset.
    fn recover(&mut self, offset: Option<u64>, problem: &str) -> (SyntaxEvent<'a>, u32) {
        let forbidden = |c: char| c.is_control() && !"\t\n\r\u{85}".contains(c) || "\u{fffe}\u{ffff}".contains(c);
        let offset = offset.map(|it| it as usize).or_else(|| self.text.find(forbidden)).unwrap_or_default();
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(offset));
        let line = self.line + before.matches('\n').count() as u32;
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let broken = match self.json_error.take().filter(|json| json.line() as u32 >= line) {
            Some(json) => (SyntaxEvent::Broken(format!("broken JSON: {json}")), json.line() as u32),
            None => {
                let column = before[start..].chars().count() + 1;
                let advice = self.advice(start, line, after, problem);
                (SyntaxEvent::Broken(format!("broken YAML at column {column}: {problem}{advice}")), line)
            }
        };
        let from = start.saturating_sub(usize::from(start == before.len()));
        let next = self.text[from..].find("\n---").map_or(self.text.len(), |at| from + at + 1);
        *self = Self::new(&self.text[next..], self.line + self.text[..next].matches('\n').count() as u32);
        broken
    }

    /// Advice for an error on the line that begins at `start`. The line before is checked too, because the parser may
    /// notice a mistake in pasting only one line later.
    fn advice(&self, start: usize, line: u32, after: &str, problem: &str) -> String {
        let near = [(self.text[..start].lines().next_back(), line - 1), (self.text[start..].lines().next(), line)];
        match near.map(|(text, number)| (text.unwrap_or_default(), number)) {
            [(text, number), _] | [_, (text, number)] if text.starts_with("```") => {
                format!("; remove the Markdown fence on line {number}")
            }
            [(text, number), _] | [_, (text, number)] if text.contains(NO_BREAK_SPACE) => {
                format!("; line {number} has a no-break space; use plain spaces")
            }
            _ if after.starts_with('\t') => "; indent with spaces, not tabs".to_owned(),
            _ => ADVICE.iter().find(|(words, _)| problem.starts_with(words)).map_or("", |it| it.1).to_owned(),
        }
    }
}
