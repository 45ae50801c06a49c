//! Errors and notes that say where in the input they apply.

use std::fmt;
use std::sync::Arc;

/// Prints as `shop.yaml:12: Environment/ruby: spec.poolsize: message`, without the parts that it lacks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub file: Arc<str>,
    pub line: Option<u32>,
    pub object: String,
    pub path: String,
    pub message: String,
}

impl Diagnostic {
    pub(super) fn in_file(file: &Arc<str>, message: impl Into<String>) -> Self {
        Self { file: file.clone(), line: None, object: String::new(), path: String::new(), message: message.into() }
    }

    pub(super) fn at_line(file: &Arc<str>, line: u32, message: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::in_file(file, message) }
    }
}

/// Cuts a name or a path for a message. Every error repeats them, so a long one would multiply the size of the output.
pub(super) fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(400)]
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(formatter, ":{line}")?;
        }
        let parts = [&self.object, &self.path, &self.message];
        parts.into_iter().filter(|part| !part.is_empty()).try_for_each(|part| write!(formatter, ": {part}"))
    }
}

/// Gathers what is found in the input, so that all of it is reported together.
#[derive(Debug, Default)]
pub struct Findings {
    pub errors: Vec<Diagnostic>,
    pub notes: Vec<Diagnostic>,
}
