//! The paths that a variable's value or a command's word names.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::Value;

use crate::pod::{name_of, text, tidy_path};

/// No longer folder is looked for, and references add no more than this to a text.
const LONGEST_PATH: usize = 512;

/// Each absolute path in a text such as `-javaagent:/opt/agent.jar` or `unix:///run/stats.sock`, made tidy.
pub fn paths_named_in(value: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let words = value.split(|symbol: char| symbol.is_whitespace() || ":=,;@\"'".contains(symbol));
    // After a URL's two slashes comes its host, which is empty if a path follows at once.
    words.map(|word| word.strip_prefix("//").unwrap_or(word)).filter(|word| word.starts_with('/')).map(tidy_path)
}

/// Each folder above a tidy path, from the outermost, and then the path itself.
pub fn places_along(path: &str) -> impl Iterator<Item = &str> {
    let ends = path.match_indices('/').skip(1).map(|(end, _)| end).chain([path.len()]);
    ends.take_while(|end| *end <= LONGEST_PATH).map(|end| &path[..end])
}

/// The values of a container's variables, as far as they are written out and short enough to be part of a path.
pub struct ShortValues<'a>(HashMap<&'a str, String>);

impl<'a> ShortValues<'a> {
    pub fn of(variables: &'a [Value]) -> Self {
        let mut known = Self(HashMap::new());
        for variable in variables {
            let value = known.expand(variable);
            match value.len() {
                1..=LONGEST_PATH => known.0.insert(name_of(variable), value),
                _ => known.0.remove(name_of(variable)),
            };
        }
        known
    }

    /// The value of an `env` entry with these in place of its references, other than one to itself.
    pub fn expand(&self, variable: &Value) -> String {
        let mut parts = text(&variable["value"]).split("$(");
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        let mut room = LONGEST_PATH;
        for part in parts {
            let reference = part.split_once(')').filter(|(name, _)| *name != name_of(variable));
            match reference.and_then(|(name, rest)| Some((self.0.get(name)?, rest))) {
                Some((value, rest)) if value.len() <= room => {
                    room -= value.len();
                    expanded.extend([value, rest]);
                }
                _ => expanded.extend(["$(", part]),
            }
        }
        expanded
    }
}
