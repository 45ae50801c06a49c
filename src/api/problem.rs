//! What is wrong with one field of a resource.

use derive_more::Display;

#[derive(Clone, Debug, PartialEq, Eq, Display)]
#[display("{path}: {message}")]
pub struct FieldProblem {
    /// From the object's root, such as `spec.template.spec.containers[0].name`.
    pub path: String,
    /// What is wrong, and what to do instead.
    pub message: String,
}

impl FieldProblem {
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }

    /// All of `problems` on one line, for a condition's message.
    pub fn join(problems: &[Self]) -> String {
        problems.iter().map(Self::to_string).collect::<Vec<_>>().join(". ")
    }
}

/// The name that `typed` is a slip of: at most a third of its letters differ, or it is the start of that name.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_ascii_lowercase();
    let scored = names.into_iter().filter(|name| typed.len() <= name.len() * 2).filter_map(|name| {
        let lower = name.to_ascii_lowercase();
        let distance = strsim::osa_distance(&typed, &lower);
        let abbreviates = typed.len() >= 4 && lower.starts_with(&typed);
        (distance <= (name.len() / 3).max(1) || abbreviates).then_some((distance, name))
    });
    scored.min().map(|(_, name)| name)
}
