//! Prints objects so that kubectl reads back the same values.

use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};
use serde_json::Value;

use super::scalar::{self, Typing};

/// These say what an object or a list entry is, so they stand first. Other keys are in alphabetical order.
const LEADING_KEYS: [&str; 5] = ["apiVersion", "kind", "name", "namespace", "metadata"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ManifestFormat {
    /// A stream of documents
    #[default]
    Yaml,
    /// One v1 List
    Json,
}

impl ManifestFormat {
    /// The text in pieces, so that only one object is in memory at a time.
    pub fn print(self, objects: impl IntoIterator<Item = Value>) -> impl Iterator<Item = String> {
        let [open, between, close] = match self {
            ManifestFormat::Yaml => ["", "---\n", ""],
            ManifestFormat::Json => {
                ["{\n  \"apiVersion\": \"v1\",\n  \"items\": [", ",", "\n  ],\n  \"kind\": \"List\"\n}\n"]
            }
        };
        let items = objects.into_iter().enumerate().flat_map(move |(index, object)| {
            let text = match self {
                ManifestFormat::Yaml => to_yaml(&object),
                ManifestFormat::Json => format!("\n{object:#}").replace('\n', "\n    "),
            };
            (index > 0).then(|| between.to_owned()).into_iter().chain([text])
        });
        [open.to_owned()].into_iter().chain(items).chain([close.to_owned()])
    }
}

/// One document, ending in a line break.
pub fn to_yaml(value: &Value) -> String {
    let mut events = vec![Event::stream_start(Encoding::Utf8), Event::document_start(None, &[], true)];
    add_events(value, &mut events);
    events.extend([Event::document_end(true), Event::stream_end()]);
    let mut bytes = Vec::new();
    let mut emitter = Emitter::new();
    emitter.set_output(&mut bytes);
    emitter.set_width(-1);
    // Characters that reorder text on a terminal must be escaped, and the emitter can only escape all non-ASCII
    // characters at once.
    emitter
        .set_unicode(!value.to_string().contains(|c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')));
    events.into_iter().try_for_each(|event| emitter.emit(event)).expect("balanced events, written to memory");
    String::from_utf8_lossy(&bytes).into_owned()
}

fn add_events(value: &Value, events: &mut Vec<Event>) {
    let scalar = |text: &str, style| Event::scalar(None, None, text, true, true, style);
    match value {
        Value::Object(map) => {
            events.push(Event::mapping_start(None, None, true, MappingStyle::Block));
            let leading = LEADING_KEYS.iter().filter_map(|key| map.get_key_value(*key));
            for (key, value) in leading.chain(map.iter().filter(|(key, _)| !LEADING_KEYS.contains(&key.as_str()))) {
                events.push(scalar(key, style_of(key)));
                add_events(value, events);
            }
            events.push(Event::mapping_end());
        }
        Value::Array(items) => {
            events.push(Event::sequence_start(None, None, true, SequenceStyle::Block));
            items.iter().for_each(|item| add_events(item, events));
            events.push(Event::sequence_end());
        }
        Value::String(text) => events.push(scalar(text, style_of(text))),
        other => events.push(scalar(&other.to_string(), ScalarStyle::Plain)),
    }
}

/// The emitter quotes what would break the syntax, but does not know what a plain word would be read as.
fn style_of(text: &str) -> ScalarStyle {
    // kubectl leaves dates and times as strings, but other readers of YAML 1.1 do not.
    let like_time = text.trim_start_matches(['+', '-']).starts_with(|c: char| c.is_ascii_digit())
        && text.contains([':', '-'])
        && text.bytes().all(|byte| byte.is_ascii_digit() || b":-+._ TtZ".contains(&byte));
    let misread = like_time || matches!(text, "<<" | "=") || scalar::resolve(text, Typing::ByLook) != Ok(None);
    if misread || text.contains(['\u{2028}', '\u{2029}']) || text.starts_with('\n') || text.ends_with("\n\n") {
        ScalarStyle::DoubleQuoted
    } else if text.contains('\n') {
        ScalarStyle::Literal
    } else if text.starts_with(|c| " ?:,[]{}#&*!|>'\"%@`".contains(c)) || text.contains(": ") {
        // The emitter would choose single quotes, which make a CEL rule hard to read.
        ScalarStyle::DoubleQuoted
    } else {
        ScalarStyle::Plain
    }
}
