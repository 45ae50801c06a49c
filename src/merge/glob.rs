//! Globs over a whole text: `*` is any text, `?` one character, and `\` escapes.
//!
//! A pod's author chooses the text, and a team the glob. Glob crates backtrack, which takes the glob's length times the
//! text's. Here each piece between two stars is found by the standard library's linear search instead.

const RULE: &str = "in a glob, \\ may stand only before *, ? or \\";
/// In bytes. A piece with a `?` in it is compared at each position of the text, so it must be short.
pub const LONGEST: usize = 256;

pub fn is_glob(pattern: &str) -> bool {
    pattern.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'\\'))
}

/// Says what is wrong with a pattern in a policy, and what to do.
pub fn problem(pattern: &str) -> Option<String> {
    if symbols(pattern).any(|symbol| symbol == GlobSymbol::BadEscape) {
        return Some(RULE.to_owned());
    }
    let advice = "match a shorter part of the text, with * for the rest";
    is_too_long(pattern).then(|| format!("the glob has {} bytes, and the limit is {LONGEST}; {advice}", pattern.len()))
}

/// A string without a wildcard is only compared, so it may have any length.
pub fn is_too_long(pattern: &str) -> bool {
    pattern.len() > LONGEST
        && symbols(pattern).any(|symbol| matches!(symbol, GlobSymbol::AnyText | GlobSymbol::AnyCharacter))
}

/// How many passes over a text it can take to match the pattern.
pub fn passes(pattern: &str) -> usize {
    if pattern.contains('*') && pattern.contains(['?', '\\']) { pattern.len() } else { 1 }
}

pub fn fits(pattern: &str, text: &str) -> bool {
    if !is_glob(pattern) {
        return pattern == text;
    }
    let (mut piece, mut pattern) = split_at_star(pattern);
    let mut rest = strip_piece(piece, text);
    while let (Some(after_star), Some(text)) = (pattern, rest) {
        (piece, pattern) = split_at_star(after_star);
        // The leftmost place of a piece leaves the most room for the next, so no other need be tried. The last piece
        // must end the text.
        rest = if pattern.is_some() { skip_past(piece, text) } else { strip_piece(piece, end_for(piece, text)) };
    }
    rest == Some("")
}

#[derive(Clone, Copy, PartialEq)]
enum GlobSymbol {
    Literal(char),
    AnyCharacter,
    AnyText,
    BadEscape,
}

fn symbols(pattern: &str) -> impl Iterator<Item = GlobSymbol> {
    let mut characters = pattern.chars();
    std::iter::from_fn(move || {
        Some(match characters.next()? {
            '*' => GlobSymbol::AnyText,
            '?' => GlobSymbol::AnyCharacter,
            '\\' => characters
                .next()
                .filter(|it| matches!(it, '*' | '?' | '\\'))
                .map_or(GlobSymbol::BadEscape, GlobSymbol::Literal),
            literal => GlobSymbol::Literal(literal),
        })
    })
}

/// The piece before the first star that is not escaped, and what follows that star if there is one.
fn split_at_star(pattern: &str) -> (&str, Option<&str>) {
    let mut is_escaped = false;
    let star = pattern.bytes().position(|byte| {
        let is_star = byte == b'*' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_star
    });
    star.map_or((pattern, None), |star| (&pattern[..star], Some(&pattern[star + 1..])))
}

/// What is left of a text that starts with the piece.
fn strip_piece<'t>(piece: &str, text: &'t str) -> Option<&'t str> {
    symbols(piece).try_fold(text, |rest, symbol| match symbol {
        GlobSymbol::Literal(character) => rest.strip_prefix(character),
        GlobSymbol::AnyCharacter => rest.strip_prefix(|_: char| true),
        GlobSymbol::AnyText | GlobSymbol::BadEscape => None,
    })
}

/// What follows the first place where the piece stands in the text.
fn skip_past<'t>(piece: &str, text: &'t str) -> Option<&'t str> {
    if is_glob(piece) {
        text.char_indices().find_map(|(start, _)| strip_piece(piece, &text[start..]))
    } else {
        text.split_once(piece).map(|(_, rest)| rest)
    }
}

/// As many characters from the end of the text as the piece stands for.
fn end_for<'t>(piece: &str, text: &'t str) -> &'t str {
    let start = text.char_indices().rev().take(symbols(piece).count()).last();
    &text[start.map_or(text.len(), |(start, _)| start)..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use wildcard::Wildcard;

    use super::*;

    #[test]
    fn only_a_string_with_a_wildcard_has_a_limit() {
        let ending_in = |end: &str, bytes: usize| problem(&format!("{}{end}", "x".repeat(bytes - end.len())));
        assert_eq!([ending_in("*", 256), ending_in("x", 9000), ending_in("\\*", 9000)], [None, None, None]);
        assert!(["*", "?"].iter().all(|end| ending_in(end, 257).unwrap().contains("257 bytes")));
    }

    proptest! {
        #![proptest_config(crate::test_support::seeded(5000))]

        #[test]
        fn globs_mean_what_they_mean_to_a_backtracking_matcher(pattern in r"[abé*?\\]{0,7}", text in r"[abé*\\]{0,7}") {
            let oracle = Wildcard::<char>::from_owned(pattern.chars().collect());
            prop_assert_eq!(problem(&pattern).is_none(), oracle.is_ok());
            prop_assert_eq!(fits(&pattern, &text), oracle.is_ok_and(|glob| glob.is_match(&Vec::from_iter(text.chars()))));
        }
    }
}
