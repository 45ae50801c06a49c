//! Globs over a whole text: `*` is any text, `?` one character, and `\` escapes.

use wildcard::Wildcard;

pub const RULE: &str = "in a glob, \\ may stand only before *, ? or \\";

pub fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '\\'])
}

pub fn is_valid(pattern: &str) -> bool {
    Wildcard::new(pattern.as_bytes()).is_ok()
}

pub fn fits(pattern: &str, text: &str) -> bool {
    if !is_glob(pattern) {
        pattern == text
    } else if text.is_ascii() {
        Wildcard::new(pattern.as_bytes()).is_ok_and(|glob| glob.is_match(text.as_bytes()))
    } else {
        Wildcard::<char>::from_owned(pattern.chars().collect())
            .is_ok_and(|glob| glob.is_match(&Vec::from_iter(text.chars())))
    }
}
