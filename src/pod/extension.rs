//! An `env` value that refers to its own name, such as `$(NO_PROXY),.svc`, and the texts that it makes.

use serde_json::Value;

use super::name_of;

const SEPARATORS: [char; 7] = [' ', ',', ':', ';', '\t', '\n', '\r'];
/// Before a variable's name, it names the entry that holds the container's own `valueFrom`.
pub const HELPER_PREFIX: &str = "PODTAILOR_OWN_";

/// The texts on either side of the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extension<'a> {
    before: &'a str,
    after: &'a str,
}

/// Where `$(name)` starts in a value. `$$` is a literal dollar.
pub fn places_of<'a>(name: &'a str, value: &'a str) -> impl Iterator<Item = usize> {
    let mut escaped = usize::MAX;
    value.match_indices('$').map(|(start, _)| start).filter(move |&start| {
        let rest = &value[start + 1..];
        if start == escaped {
            return false;
        }
        if rest.starts_with('$') {
            escaped = start + 1;
        }
        rest.strip_prefix('(').and_then(|rest| rest.strip_prefix(name)).is_some_and(|rest| rest.starts_with(')'))
    })
}

impl<'a> Extension<'a> {
    /// Of an `env` entry that refers to its own name once.
    pub fn of(entry: &'a Value) -> Option<Self> {
        Self::around(name_of(entry), entry["value"].as_str()?)
    }

    /// None unless the value refers to that name once.
    pub fn around(name: &str, value: &'a str) -> Option<Self> {
        let mut places = places_of(name, value);
        let start = places.next().filter(|_| places.next().is_none())?;
        Some(Self { before: &value[..start], after: &value[start + name.len() + "$()".len()..] })
    }

    pub fn with(self, own: &str) -> String {
        [self.before, own, self.after].concat()
    }

    /// Undoes [`Self::with`].
    pub fn own_part_of(self, value: &str) -> Option<&str> {
        value.strip_prefix(self.before)?.strip_suffix(self.after)
    }

    /// Without the reference and the separators beside it. In the middle of a value, those of one side stay.
    pub fn rest(self) -> String {
        let (before, after) = (self.before.trim_end_matches(SEPARATORS), self.after.trim_start_matches(SEPARATORS));
        match (before, after) {
            ("", rest) | (rest, "") => rest.to_owned(),
            _ if before == self.before => [before, self.after].concat(),
            _ => [self.before, after].concat(),
        }
    }

    /// Whether a text touches the reference with no separator between them, as in `$(TAG)-debug`.
    fn is_glued(self) -> bool {
        self.before.ends_with(|it| !SEPARATORS.contains(&it)) || self.after.starts_with(|it| !SEPARATORS.contains(&it))
    }

    /// Whether a colon separates a text from the reference, as in `$(PATH):/opt/bin`.
    fn is_joined_by_a_colon(self) -> bool {
        let before = &self.before[self.before.trim_end_matches(SEPARATORS).len()..];
        let after = &self.after[..self.after.len() - self.after.trim_start_matches(SEPARATORS).len()];
        before.contains(':') || after.contains(':')
    }

    /// Whether the value has the text of each side between separators or ends. `any` tests all extensions of the variable.
    ///
    /// A colon separates only if one of them uses it so, or `localhost:8080` would be taken to hold `localhost`. If one is
    /// glued to the reference, no separator shows where a text ends, and it counts wherever it stands.
    pub fn is_held_by(self, value: &str, any: impl Fn(fn(Extension<'_>) -> bool) -> bool) -> bool {
        let sides = [self.before, self.after].map(|side| side.trim_matches(SEPARATORS));
        if !sides.iter().all(|side| value.contains(side)) {
            return false;
        }
        let has_colons = any(|it| it.is_joined_by_a_colon());
        let separates = |symbol: char| SEPARATORS.contains(&symbol) && (symbol != ':' || has_colons);
        // With one mark for every separator and end, a single linear search is enough.
        let marked = |text: &str| format!("\0{}\0", text.replace(separates, "\0"));
        sides.iter().all(|side| side.is_empty() || marked(value).contains(&marked(side))) || any(|it| it.is_glued())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rest_drops_the_reference_and_its_separators() {
        let cases = [
            ("$(X) -a -b", Some("-a -b")),
            ("/opt:$(X)", Some("/opt")),
            ("$(X); a", Some("a")),
            ("a:$(X):b", Some("a:b")),
            ("a, $(X), b", Some("a, b")),
            ("a$(X),b", Some("a,b")),
            ("$(X)", Some("")),
            ("$$$(X) a", Some("$$ a")),
            ("$$(X) a", None),
            ("$(XY)", None),
            ("$(X) $(X)", None),
        ];
        for (value, expected) in cases {
            assert_eq!(Extension::around("X", value).map(Extension::rest).as_deref(), expected, "{value}");
        }
    }

    #[test]
    fn text_is_held_only_between_separators_or_ends() {
        let cases = [
            ("$(X),.svc", ".svc", true),
            ("$(X),.svc", "a, .svc;b", true),
            ("$(X),.svc", "db.svc,.svc.io", false),
            ("$(X),localhost", "localhost:8080", false),
            ("$(X) -ea", "-ea:com.example", false),
            ("$(X) -Xlog:gc", "-a -Xlog:gc", true),
            ("$(X) -a -b", "-own -a -b -c", true),
            ("$(X) -a -b", "-b -a", false),
            ("a:$(X):b", "a:own", false),
            ("a:$(X):b", "b:a", true),
        ];
        for (extension, value, expected) in cases {
            let parsed = Extension::around("X", extension).unwrap();
            assert_eq!(parsed.is_held_by(value, |test| test(parsed)), expected, "{extension} in {value}");
        }
    }
}
